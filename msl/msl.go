// Package msl holds the kernels that are written by hand in the Metal Shading
// Language, because they need what WGSL cannot say: matrices of bfloat.
//
// The folder generated has each WGSL kernel as the MSL that an Apple GPU is given.
package msl

import "embed"

//go:generate go run ../tools/transpile -metal generated

// Files holds the hand-written kernels. Each also compiles as it stands, with its default constants.
//
//go:embed *.metal
var Files embed.FS
