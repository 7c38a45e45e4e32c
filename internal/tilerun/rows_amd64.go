//go:build !purego

package tilerun

// arrangeRows needs only SSE2, which every amd64 has.
//
//go:noescape
func arrangeRows(tiled, plain []byte, rowBytes, runs, pitch int)
