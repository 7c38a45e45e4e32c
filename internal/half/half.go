// Package half converts between float32 and the bits of the two 16-bit float
// types: f16, which is IEEE binary16, and bf16, the upper half of a float32.
package half

import (
	"math"

	"github.com/x448/float16"
)

// f16Values makes widening a single load, which CPU kernels do once for every
// weight. It is never written after init.
var f16Values [1 << 16]float32

func init() {
	for bits := range f16Values {
		f16Values[bits] = float16.Frombits(uint16(bits)).Float32()
	}
}

// F16ToF32 returns the exact value of an f16.
func F16ToF32(bits uint16) float32 { return f16Values[bits] }

// F32ToF16 rounds to the nearest f16, ties to even. Magnitudes from 65520 up
// become infinite, and a NaN stays a NaN.
func F32ToF16(value float32) uint16 { return float16.Fromfloat32(value).Bits() }

// BF16ToF32 returns the exact value of a bf16.
func BF16ToF32(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }

// F32ToBF16 rounds to the nearest bf16, ties to even. A NaN stays a NaN.
func F32ToBF16(value float32) uint16 {
	const (
		magnitude = 0x7fffffff
		infinity  = 0x7f800000
		quiet     = 0x0040
	)
	bits := math.Float32bits(value)
	if bits&magnitude > infinity {
		// Rounding could turn the payload into an infinity or a zero.
		return uint16(bits>>16) | quiet
	}
	odd := bits >> 16 & 1
	return uint16((bits + 0x7fff + odd) >> 16)
}
