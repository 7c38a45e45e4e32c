// Package wgsl holds the source of weft's kernels, in the language of docs/kernel-language.md.
//
// The files change with weft's kernels, so a kernel of yours cannot import them: copy what it needs.
// The folder generated has each portable kernel as the standard WGSL that wgpu is given.
package wgsl

import "embed"

//go:generate go run ../tools/transpile -portable generated

// Files is the tree of kernels and of the modules that they import.
//
//go:embed *.wgsl attention delta formats lib matmul scan turbo
var Files embed.FS
