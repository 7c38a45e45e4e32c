package cases

import (
	"cmp"
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// LogProbability is kernels.LogProbability. The first row asks for the last token.
type LogProbability struct {
	Rows, Width int
	Size        float64 // a typical logit's distance from Mean; 0 means 3
	Mean        float64
	// Spoiled gives rows 1 to 3 a NaN and the two infinities, and rows 4 and 5 a token past the width.
	Spoiled bool
	View    View
}

func (p LogProbability) build(r *rig) func(*hal.Commands) {
	logits := r.normal(hal.F32, cmp.Or(p.Size, 3), p.Rows, p.Width)
	for i, logit := range logits.values {
		logits.set(i, p.Mean+float64(logit))
	}
	tokens := []int{p.Width - 1}
	for len(tokens) < p.Rows {
		tokens = append(tokens, r.random.IntN(p.Width))
	}
	if p.Spoiled {
		logits.set(p.Width, math.NaN())
		logits.set(2*p.Width+p.Width/2, math.Inf(1))
		logits.set(4*p.Width-1, math.Inf(-1))
		tokens[4], tokens[5] = p.Width, math.MaxInt32
	}
	out := r.output(hal.F32, []int{p.Rows, 1}, p.View, elementwise, func(row int) []float64 {
		return []float64{reference.LogProbability(logits.row(row), tokens[row])}
	})
	logitTensor, tokenTensor := r.input(logits, p.View), r.integers(tokens, p.View)
	return func(cmd *hal.Commands) { kernels.LogProbability(cmd, out.Reshape(p.Rows), logitTensor, tokenTensor) }
}
