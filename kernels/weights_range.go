package kernels

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/weft/weft/internal/half"
	"github.com/weft/weft/quant"
)

// weightRange tells whether a matrix survives narrowing to the f16 of the matrix units.
type weightRange struct {
	refused bool // something overflows, or the format has more precision than f16
	count   int
	normal  int // values so far above f16's subnormals that those of the rest do not matter
}

// fitsF16 holds if a sixteenth of the values are normal. Underflow then costs the matrix less than rounding does.
func (r weightRange) fitsF16() bool { return !r.refused && 16*r.normal >= r.count }

func (r *weightRange) add(m quant.Matrix) {
	switch {
	case m.Format == quant.F16:
	case m.Format == quant.BF16:
		r.addBF16(m.Data)
	case m.Format == quant.Affine4Tiles:
		r.addGroups(m.Scales, m.Scales[2:], 4, half.BF16ToF32)
	case m.Format == quant.Affine4 && m.ScaleFormat == quant.BF16:
		r.addGroups(m.Scales, m.Biases, 2, half.BF16ToF32)
	case m.Format == quant.Affine4 && m.ScaleFormat == quant.F16:
		r.addGroups(m.Scales, m.Biases, 2, half.F16ToF32)
	default:
		r.refused = true
	}
}

// addBF16 compares four magnitudes at a time: adding 0x8000 − limit carries into the sign bit of those at or above it.
func (r *weightRange) addBF16(data []byte) {
	const (
		each     = 0x0001000100010001
		signs    = 0x8000 * each
		tooLarge = 0x4780 // 2^16
		normal   = 0x3980 // 2^-12
	)
	r.count += len(data) / 2
	var overflows uint64
	for ; len(data) >= 8; data = data[8:] {
		magnitudes := binary.LittleEndian.Uint64(data) &^ signs
		overflows |= magnitudes + (0x8000-tooLarge)*each
		r.normal += bits.OnesCount64((magnitudes + (0x8000-normal)*each) & signs)
	}
	r.refused = r.refused || overflows&signs != 0
}

func (r *weightRange) addGroups(scales, biases []byte, step int, widen func(uint16) float32) {
	for at := 0; at < len(scales); at += step {
		scale := math.Abs(float64(widen(binary.LittleEndian.Uint16(scales[at:]))))
		bias := math.Abs(float64(widen(binary.LittleEndian.Uint16(biases[at:]))))
		r.refused = r.refused || !(15*scale+bias <= largestF16)
		r.count++
		if scale >= 0x1p-14 {
			r.normal++
		}
	}
}
