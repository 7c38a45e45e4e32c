// Package simd holds the inner loops of the CPU backend, in AVX2, in NEON and in plain Go. Two also have a form in AVX-512.
//
// The exported functions cut every slice to the length that a loop will touch, so a slice that is too short
// panics before any assembly runs. They give the assembly whole vectors, and the rest to plain Go.
package simd

// Float is a way to store a value, little-endian and at any alignment.
type Float int

// The IEEE types, and the upper half of an F32.
const (
	F32 Float = iota
	F16
	BF16
	floatCount
)

// Size returns the bytes of one value.
func (f Float) Size() int {
	if f == F32 {
		return 4
	}
	return 2
}

// Code is a way to store a quantised weight.
type Code int

// Nibbles lie two to a byte, the low one first. They and Bytes have no sign.
const (
	Nibbles Code = iota
	Bytes
	SignedBytes
	codeCount
)

// Size returns the bytes that so many codes take.
func (c Code) Size(codes int) int {
	if c == Nibbles {
		return codes / 2
	}
	return codes
}

const (
	// Block divides the length of every group of codes.
	Block = 32
	// DotRows is how many rows a dot product takes together. Rows beyond a multiple of it are slow.
	DotRows = 4

	octet = 8
)

// loops is one instruction set's forms of the exported functions. Those in assembly check nothing.
// They take whole octets of values, at least one, and whole multiples of DotRows or TileRows.
type loops struct {
	name          string
	dot           [floatCount]dotLoop
	dotCodes      [codeCount]dotCodesLoop
	widen         [floatCount]widenLoop
	decode        [codeCount]decodeLoop
	narrow        func(halves []uint16, values []float32)
	multiplyStrip func(sums, panel []float32, stride int, strip []float32)
	addRows       func(sums, factors, rows []float32, stride int)
	scale         func(out, values []float32, factor float32)
	multiply      func(out, a, b []float32, factor float32)
	prefetch      func(data []byte)
	exp2          func(values []float32, shift, factor float32) float32
}

// The loops that have a form for each Float or Code. A stride of rows counts bytes.
type (
	dotLoop      func(sums, x []float32, rows []byte, stride int)
	dotCodesLoop func(sums, x []float32, rows []byte, stride int, shares, scales, biases []float32, group int)
	widenLoop    func(values []float32, stored []byte)
	decodeLoop   func(values []float32, codes []byte, scales, biases []float32, group int)
)

// active is the first, and fastest, of the sets that the processor supports.
var active = supported()[0]

// whole returns the part of n that is a multiple of unit, a power of two.
func whole(n, unit int) int { return n &^ (unit - 1) }

// first returns the first n elements. Unlike s[:n], it never reaches past the length of s.
func first[T any](s []T, n int) []T { return s[:n:len(s)] }
