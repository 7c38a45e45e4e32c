package hostmul

import "github.com/weft/weft/internal/simd"

// runWeights is about how many weights all the tokens meet before the next, so that they come from memory once.
const runWeights = 64 << 10

// inDots multiplies a few tokens.
func (p Product) inDots(w *weights, firstToken, tokens int) {
	shared := borrow()
	defer shared.giveBack()
	// Each token's inputs are followed by the sums of their groups, which is all that the biases need.
	size := w.Cols + roundUp(w.groups, lineValues)
	inputs := shared.inputs.take(tokens * size)
	inputsOf := func(token int) (x, groupSums []float32) {
		return inputs[token*size:][:w.Cols], inputs[token*size+w.Cols:][:w.groups]
	}
	for token := range tokens {
		x, groupSums := inputsOf(token)
		p.load(x, firstToken+token)
		if w.quantised() {
			w.scaleColumns(x, 0)
			sumGroups(groupSums, x)
			simd.Arrange(x, w.code)
		}
	}

	runRows := ceilDiv(runWeights, w.Cols*simd.DotRows) * simd.DotRows
	p.Parallel(ceilDiv(w.Rows, simd.DotRows), func(from, to int) {
		s := borrow()
		defer s.giveBack()
		end := min(to*simd.DotRows, w.Rows)
		for first := from * simd.DotRows; first < end; first += runRows {
			count := min(runRows, end-first)
			rows, scaling := w.from(first, 0), w.scaling(s, first, count)
			w.prefetchScaling(first+count, runRows)
			for token := range tokens {
				x, groupSums := inputsOf(token)
				sums := s.sums.zeros(count)
				if w.quantised() {
					simd.DotCodes(sums, x, rows, w.code, scaling.scales, w.group)
					simd.Dot(sums, groupSums, scaling.biases, scaling.biasType)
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
		for left := x[i*group:][:group]; len(left) >= 8; left = left[8:] {
			a, b, c, d = a+left[0]+left[4], b+left[1]+left[5], c+left[2]+left[6], d+left[3]+left[7]
		}
		sums[i] = (a + b) + (c + d)
	}
}
