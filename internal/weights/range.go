package weights

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/weft/weft/internal/half"
	"github.com/weft/weft/internal/rungs"
	"github.com/weft/weft/quant"
)

// weightRange tells whether a matrix survives narrowing to the f16 of the matrix units.
type weightRange struct {
	refused bool // something overflows, or the format has more precision than f16
	// Estimates of the sums of squares of the weights, and of what underflow takes from them.
	signal, loss float64
	// A few large groups can dominate the sums, so each group is also judged by itself.
	groups, spoiltGroups int
}

const (
	largestF16     = 65504
	leastNormalF16 = 0x1p-14
	underflowF16   = 0x1p-25 // the most that rounding takes from a subnormal
	roundingF16    = 0x1p-11 // and from any other value, relative to it
)

// fitsF16 holds if underflow costs the matrix, and most of its groups, no more than rounding can.
func (r weightRange) fitsF16() bool {
	return !r.refused && r.loss <= roundingF16*roundingF16*r.signal && 2*r.spoiltGroups <= r.groups
}

// addRows judges so many rows at a time, and sums in their order, so that the result does not depend on the cores.
func (r *weightRange) addRows(m quant.Matrix, step int) error {
	chunks := make([]weightRange, ceilDiv(m.Rows, step))
	err := inChunks(m.Rows, step, func(first, end int) {
		rows, err := m.Slice(first, end)
		chunk := weightRange{refused: err != nil}
		chunk.add(rows)
		chunks[first/step] = chunk
	})
	for _, chunk := range chunks {
		r.merge(chunk)
	}
	return err
}

func (r *weightRange) merge(other weightRange) {
	r.refused = r.refused || other.refused
	r.signal += other.signal
	r.loss += other.loss
	r.groups += other.groups
	r.spoiltGroups += other.spoiltGroups
}

func (r *weightRange) add(m quant.Matrix) {
	maxCode := math.Exp2(float64(m.Format.Bits())) - 1
	switch {
	case m.Format == quant.F16:
	case m.Format == quant.Q8Row || m.Format == quant.Q8TwoField:
		// The matrix units get the bare codes. Both kinds of scale are applied in f32.
	case m.Format == quant.BF16:
		var tail [8]byte
		whole := len(m.Data) / len(tail) * len(tail)
		copy(tail[:], m.Data[whole:])
		r.addBF16(m.Data[:whole])
		r.addBF16(tail[:roundUp(len(m.Data)-whole, len(tail))])
	case m.Format == quant.Q4TiledP:
		r.addLadders(m.Ladders)
	case m.Format == quant.Affine4Tiles:
		r.addAffine(m.Scales, m.Scales[2:], 4, half.BF16ToF32, maxCode)
	case m.Format.ScaleFormat() == quant.BF16:
		r.addAffine(m.Scales, m.Biases, 2, half.BF16ToF32, maxCode)
	case m.Format.ScaleFormat() == quant.F16:
		r.addAffine(m.Scales, m.Biases, 2, half.F16ToF32, maxCode)
	default:
		r.refused = true
	}
}

// addBF16 compares four magnitudes at a time: adding 0x8000 − limit carries into the sign bit of those at or above it.
func (r *weightRange) addBF16(data []byte) {
	const (
		each            = 0x0001000100010001
		signs           = 0x8000 * each
		tooLarge        = 0x4780 // 2^16
		safe, safeValue = 0x3980, 0x1p-12
	)
	r.loss += float64(len(data)/2) * underflowF16 * underflowF16
	var overflows uint64
	safeCount := 0
	for ; len(data) >= 8; data = data[8:] {
		magnitudes := binary.LittleEndian.Uint64(data) &^ signs
		overflows |= magnitudes + (0x8000-tooLarge)*each
		safeCount += bits.OnesCount64((magnitudes + (0x8000-safe)*each) & signs)
	}
	r.signal += float64(safeCount) * safeValue * safeValue
	r.refused = r.refused || overflows&signs != 0
}

func (r *weightRange) addAffine(scales, biases []byte, step int, widen func(uint16) float32, maxCode float64) {
	for at := 0; at < len(scales); at += step {
		scale := math.Abs(float64(widen(binary.LittleEndian.Uint16(scales[at:]))))
		bias := math.Abs(float64(widen(binary.LittleEndian.Uint16(biases[at:]))))
		r.refused = r.refused || !(maxCode*scale+bias <= largestF16)
		r.addGroup(scale, maxCode)
	}
}

// addLadders takes each row's greatest scale for overflow, and its least for underflow.
func (r *weightRange) addLadders(ladders []byte) {
	const maxCode, furthestCode = 15, 8
	for ; len(ladders) >= 4; ladders = ladders[4:] {
		first := float64(half.F16ToF32(binary.LittleEndian.Uint16(ladders)))
		last := first + rungs.Top*float64(half.F16ToF32(binary.LittleEndian.Uint16(ladders[2:])))
		r.refused = r.refused || !(furthestCode*math.Exp2(max(first, last)) <= largestF16)
		r.addGroup(math.Exp2(min(first, last)), maxCode)
	}
}

// addGroup adds weights whose codes span six deviations. What a subnormal scale loses, each code multiplies.
func (r *weightRange) addGroup(scale, maxCode float64) {
	deviation, lost := scale*maxCode/6, underflowF16
	if scale < leastNormalF16 {
		lost += maxCode / 2 * math.Abs(scale-float64(half.F16ToF32(half.F32ToF16(float32(scale)))))
	}
	r.signal += deviation * deviation
	r.loss += lost * lost
	r.groups++
	if lost > roundingF16*deviation {
		r.spoiltGroups++
	}
}
