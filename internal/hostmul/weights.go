package hostmul

import (
	"github.com/weft/weft/internal/rungs"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/quant"
)

// weights sees every format as either floats, or groups of codes that stand for scale·code + bias.
type weights struct {
	quant.Matrix
	bits, rowBytes int
	float          simd.Float // of the weights, or else of the scales
	code           simd.Code
	group, groups  int       // the codes of a group and the groups of a row, or 0 for floats
	columns        []float32 // the factors of quant.Q8TwoField
}

var floats = map[quant.Format]simd.Float{quant.F32: simd.F32, quant.F16: simd.F16, quant.BF16: simd.BF16}

// weightsOf takes the columns past the width as padding.
func weightsOf(m quant.Matrix, width int) *weights {
	w := &weights{Matrix: m, bits: m.Format.Bits(), rowBytes: len(m.Data) / m.Rows}
	switch {
	case w.bits > 8:
		w.float = floats[m.Format]
		return w
	case m.Format == quant.Q8Row || m.Format == quant.Q8TwoField:
		w.float, w.code, w.group = simd.F16, simd.SignedBytes, m.Cols
		w.columns = make([]float32, len(m.ColumnScales)/2)
		simd.Widen(w.columns[:min(width, len(w.columns))], m.ColumnScales, simd.F16)
	case w.bits == 8:
		w.float, w.code, w.group = floats[m.Format.ScaleFormat()], simd.Bytes, m.Format.Group()
	default:
		w.float, w.code, w.group = floats[m.Format.ScaleFormat()], simd.Nibbles, m.Format.Group()
	}
	w.groups = m.Cols / w.group
	return w
}

func (w *weights) quantised() bool { return w.group > 0 }

// from returns the data from one weight on.
func (w *weights) from(row, col int) []byte { return w.Data[row*w.rowBytes+col*w.bits/8:] }

// scaleColumns applies the factors of the columns from one on, to weights or to inputs.
func (w *weights) scaleColumns(values []float32, col int) {
	if len(w.columns) > 0 {
		simd.Multiply(values, values, w.columns[col:], 1)
	}
}

// ladderZero is the code of quant.Q4TiledP that stands for 0.
const ladderZero = 8

// scaling returns the scales and the biases of some rows' groups.
func (w *weights) scaling(s *scratch, first, count int) (scales, biases []float32) {
	scales, biases = s.scales.take(count*w.groups), s.biases.take(count*w.groups)
	switch at := first * w.groups * w.float.Size(); {
	case w.Format == quant.Q4TiledP:
		w.climbLadders(scales, first)
		simd.Scale(biases, scales, -ladderZero)
	case w.code == simd.SignedBytes:
		simd.Widen(scales, w.Scales[at:], w.float)
		clear(biases)
	default:
		simd.Widen(scales, w.Scales[at:], w.float)
		simd.Widen(biases, w.Biases[at:], w.float)
	}
	return scales, biases
}

// prefetchScaling readies the scales and the biases of some rows, which may be past the last.
func (w *weights) prefetchScaling(first, count int) {
	for _, plane := range [...][]byte{w.Ladders, w.Scales, w.Biases} {
		size := len(plane) / w.Rows
		simd.Prefetch(plane[first*size : min(first+count, w.Rows)*size])
	}
}

// climbLadders fills in the scales of quant.Q4TiledP, from a row on.
func (w *weights) climbLadders(scales []float32, first int) {
	var ladder rungs.Ladder
	rungBytes := rungs.Bytes(w.groups)
	for row := first; len(scales) > 0; row, scales = row+1, scales[w.groups:] {
		ladder.Climb(w.Ladders[row*rungs.LadderBytes:])
		ladder.Choose(scales[:w.groups], w.Scales[row*rungBytes:])
	}
}
