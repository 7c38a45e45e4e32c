//go:build !unix

package simd

import "testing"

// guarded has no guards on this system. The loops are the same on those where it has.
func guarded(_ *testing.T, size int, _ bool) []byte { return make([]byte, size) }
