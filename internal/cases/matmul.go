package cases

import (
	"cmp"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// MatMul is kernels.MatMul on M tokens. Zero types mean F32.
type MatMul struct {
	M int
	Matrix
	X, Y       hal.DType
	XSize      float64 // a typical input; 0 means 1
	XInBF16    bool    // the F32 inputs are values of bf16, so that a variant that rounds them loses nothing
	Multiplier float32
	Bias       bool
	Precise    bool
	View       View
}

func (p MatMul) build(r *rig) func(*hal.Commands) {
	w, twin := r.weights(p.Matrix)
	x := r.normal(p.X, cmp.Or(p.XSize, 1), p.M, p.K)
	if p.XInBF16 {
		x = r.normal(hal.BF16, cmp.Or(p.XSize, 1), p.M, p.K)
		x.dtype = hal.F32
	}
	r.forbidsBF16Error = p.XInBF16 || p.Precise
	bias, biasTensor := r.optional(p.Bias, p.N, p.View)
	y := r.outputOfRows(orF32(p.Y), []int{p.M, p.N}, p.View, summed, func(tokens []int) [][]float64 {
		want := twin.Apply(x.rowsAt(tokens))
		for i := range want {
			if want[i] = reference.Scale(want[i], float64(cmp.Or(p.Multiplier, 1))); p.Bias {
				want[i] = reference.Add(want[i], bias.row(0))
			}
		}
		return want
	})
	xTensor := r.input(x, p.View)
	return func(cmd *hal.Commands) {
		kernels.MatMul(cmd, y, xTensor, w, kernels.MatMulOptions{Multiplier: p.Multiplier, Bias: biasTensor, Precise: p.Precise})
	}
}

// Embed is kernels.Embed on random ids, among them the first and the last.
type Embed struct {
	Tokens int
	Matrix
	View View
}

func (p Embed) build(r *rig) func(*hal.Commands) {
	table, twin := r.weights(p.Matrix)
	ids := make([]int, p.Tokens)
	for i := 1; i < len(ids); i++ {
		ids[i] = r.random.IntN(p.N)
	}
	ids[len(ids)-1] = p.N - 1
	out := r.output(hal.F32, []int{p.Tokens, p.K}, p.View, elementwise, func(token int) []float64 { return twin.Row(ids[token]) })
	idTensor := r.integers(ids, p.View)
	return func(cmd *hal.Commands) { kernels.Embed(cmd, out, idTensor, table) }
}
