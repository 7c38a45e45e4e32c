package hostmul

import (
	"github.com/weft/weft/internal/cast"
	"github.com/weft/weft/internal/simd"
)

// runWeights is about how many weights all the tokens meet before the next, so that they come from memory once.
const runWeights = 32 << 10

// inDots multiplies a few tokens.
func (p Product) inDots(w *weights, firstToken, tokens int) {
	shared := borrow()
	defer shared.giveBack()
	// Each token's inputs are followed by the sums of their groups, which is all that the biases need.
	size := w.Cols + roundUp(w.groups, lineValues)
	inputs := shared.inputs.take(tokens * size)
	for token := range tokens {
		x := inputs[token*size:][:w.Cols+w.groups]
		p.load(w, x[:w.Cols], firstToken+token)
		if w.quantised() {
			sumGroups(x[w.Cols:], x[:w.Cols])
			simd.Arrange(x[:w.Cols], w.code)
		}
	}

	runRows := ceilDiv(runWeights, w.Cols*simd.DotRows) * simd.DotRows
	p.Parallel(ceilDiv(w.Rows, runRows), func(from, to int) {
		s := borrow()
		defer s.giveBack()
		for first := from * runRows; first < to*runRows; first += runRows {
			rows, count := w.from(first, 0), min(runRows, w.Rows-first)
			scales, biases := w.scaling(s, first, count)
			w.prefetchScaling(first+count, runRows)
			for token := range tokens {
				x, sums := inputs[token*size:][:w.Cols+w.groups], s.sums.zeros(count)
				if w.quantised() {
					simd.Dot(sums, x[w.Cols:], cast.Bytes(biases), simd.F32)
					simd.DotCodes(sums, x[:w.Cols], rows, w.code, scales, w.group)
				} else {
					simd.Dot(sums, x, rows, w.float)
				}
				p.Store(firstToken+token, first, sums)
			}
		}
	})
}

func sumGroups(sums, x []float32) {
	group := len(x) / len(sums)
	for i := range sums {
		var a, b, c, d float32
		for left := x[i*group:][:group]; len(left) >= 4; left = left[4:] {
			a, b, c, d = a+left[0], b+left[1], c+left[2], d+left[3]
		}
		sums[i] = (a + b) + (c + d)
	}
}
