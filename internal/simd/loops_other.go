//go:build !amd64 && !arm64

package simd

func supported() []*loops { return []*loops{&portable} }
