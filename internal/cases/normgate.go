package cases

import (
	"cmp"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// NormGate is kernels.NormGate.
type NormGate struct {
	Rows, Width  int
	Weighted     bool
	Scale        float32
	Outlier      float64 // the first element of x, if not 0
	OverX, OverZ bool    // the output is that input, and Out does not count
	Out          hal.DType
	View         View
	Heads        int // unless 0, the rows are those of so many heads of each token, and z has the View's Gap only between tokens
}

func (p NormGate) build(r *rig) func(*hal.Commands) {
	const epsilon = 1e-6
	x, z := r.normal(hal.F32, 1, p.Rows, p.Width), r.normal(hal.F32, 2, p.Rows, p.Width)
	if p.Outlier != 0 {
		x.set(0, p.Outlier)
	}
	weight, weightTensor := r.optional(p.Weighted, p.Width, p.View)
	want := func(row int) []float64 {
		return reference.Scale(reference.NormGate(x.row(row), z.row(row), weight.row(0), epsilon), float64(cmp.Or(p.Scale, 1)))
	}

	var out, xTensor, zTensor hal.Tensor
	switch {
	case p.OverX:
		out = r.overwritten(x, p.View, elementwise, want)
		xTensor, zTensor = out, r.input(z, p.View)
	case p.OverZ:
		out = r.overwritten(z, p.View, elementwise, want)
		xTensor, zTensor = r.input(x, p.View), out
	case p.Heads > 0:
		shape := []int{p.Rows / p.Heads, p.Heads, p.Width}
		tokens := array{dtype: hal.F32, shape: []int{shape[0], p.Heads * p.Width}, values: z.values}
		out = r.output(orF32(p.Out), shape, p.View, elementwise, want)
		xTensor, zTensor = r.input(x, p.View).Reshape(shape...), r.input(tokens, p.View).Reshape(shape...)
	default:
		out = r.output(orF32(p.Out), x.shape, p.View, elementwise, want)
		xTensor, zTensor = r.input(x, p.View), r.input(z, p.View)
	}
	options := kernels.NormOptions{Weight: weightTensor, Epsilon: epsilon, Scale: p.Scale}
	return func(cmd *hal.Commands) { kernels.NormGate(cmd, out, xTensor, zTensor, options) }
}
