package tuning

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/tiles"
	"github.com/weft/weft/quant"
)

// Problem is work that stands for all that is within reach of its shape.
type Problem struct {
	Operation string
	Shape     tiles.Shape
	Case      cases.Problem
	// Work is about the multiplications, and tells how long the problem takes beside others of its operation.
	Work float64
}

func (p Problem) String() string { return p.Operation + ", " + p.Shape.String() }

// Problems returns the shapes of language models of up to some billions of weights, and of
// diffusion transformers. The small come first: they show which of the large a device has time for.
func Problems() []Problem {
	all := slices.Concat(matMuls(), attentions(), recurrences())
	slices.SortStableFunc(all, func(a, b Problem) int { return cmp.Compare(a.Work, b.Work) })
	return all
}

// leastTokens is how many tokens take as long as reading their weights, keys or state.
const leastTokens = 8

func work(tokens int, sizes ...int) float64 {
	product := float64(max(tokens, leastTokens))
	for _, size := range sizes {
		product *= float64(size)
	}
	return product
}

func matMuls() (all []Problem) {
	add := func(format quant.Format, rows, cols int, batches ...int) {
		for _, tokens := range batches {
			all = append(all, Problem{
				Operation: "matmul", Shape: tiles.MatMul{Format: format.String(), Tokens: tokens, Rows: rows, Cols: cols},
				Case: cases.MatMul{M: tokens, Matrix: cases.Matrix{N: rows, K: cols, Format: format}, Precise: true},
				Work: work(tokens, rows, cols),
			})
		}
	}
	add(quant.Affine4, 1024, 2048, 1, 8, 64, 512)
	add(quant.Affine4, 4096, 1024, 1, 8, 64, 512)
	add(quant.Affine4, 4096, 4096, 1, 8, 64, 512, 2048)
	add(quant.Affine4, 14336, 4096, 1, 8, 64, 512)
	add(quant.Affine4, 4096, 14336, 1, 512)
	for _, format := range []quant.Format{quant.Affine8, quant.BF16, quant.Q4TiledP, quant.Q8TwoField} {
		add(format, 4096, 2048, 1, 512)
	}
	return all
}

func attentions() (all []Problem) {
	add := func(p cases.Attention) {
		all = append(all, Problem{
			Operation: "attention", Case: p, Work: work(p.Queries, 2, p.Keys, p.Heads, p.Width),
			Shape: tiles.Attention{
				Sequences: 1, Queries: p.Queries, Keys: p.Keys, Heads: p.Heads, KeyHeads: p.KeyHeads, Width: p.Width,
				Causal: p.Causal, Positioned: p.Positions != nil,
			},
		})
	}
	// A sequence's cache grows by half at a time, so it is mostly full.
	cached := func(queries, keys, heads, keyHeads, width int) {
		add(cases.Attention{
			Queries: queries, Keys: keys, Positions: []int{max(0, keys*3/4-queries)},
			Heads: heads, KeyHeads: keyHeads, Width: width, Causal: true,
		})
	}
	for _, keys := range []int{512, 2048, 8192} {
		cached(1, keys, 32, 8, 128)
	}
	cached(1, 2048, 16, 4, 64)
	cached(1, 2048, 8, 2, 256)
	cached(512, 768, 32, 8, 128)
	cached(512, 3072, 32, 8, 128)
	cached(512, 768, 16, 4, 64)
	cached(512, 768, 8, 2, 256)
	add(cases.Attention{Queries: 1024, Keys: 1024, Heads: 32, KeyHeads: 32, Width: 64})
	add(cases.Attention{Queries: 2048, Keys: 2048, Heads: 32, KeyHeads: 32, Width: 128})
	return all
}

func recurrences() (all []Problem) {
	const heads, width = 32, 128
	for _, tokens := range []int{1, 512, 2048} {
		all = append(all, Problem{
			Operation: "delta", Work: work(tokens, 4, heads, width, width),
			Shape: tiles.Delta{Sequences: 1, Tokens: tokens, Heads: heads, KeyWidth: width, Width: width},
			Case:  cases.Delta{Tokens: tokens, Heads: heads, KeyHeads: heads / 2, KeyWidth: width, Width: width, State: true},
		})
	}
	const headWidth, rank = 64, 4
	for _, tokens := range []int{512, 2048} {
		all = append(all, Problem{
			Operation: "scan", Work: work(tokens, 3, heads, headWidth, width, rank),
			Shape: tiles.Scan{Tokens: tokens, Heads: heads, P: headWidth, N: width, Rank: rank},
			Case:  cases.Scan{Tokens: tokens, Heads: heads, P: headWidth, N: width, Angles: 32, Rank: rank, Gate: true, Skip: true, Norm: true},
		})
	}
	return all
}
