// Package parity tests every kernel, on every backend, against float64 and against outside programs.
package parity
