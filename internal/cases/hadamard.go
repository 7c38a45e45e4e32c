package cases

import (
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// Hadamard is kernels.Hadamard.
type Hadamard struct {
	Rows, Width int
	Form        kernels.HadamardForm
	OwnSigns    bool // random ones, and not the standard
	Gated       bool
	InPlace     bool
	View        View
}

func (p Hadamard) build(r *rig) func(*hal.Commands) {
	options := kernels.HadamardOptions{Form: p.Form}
	x := r.normal(hal.F32, 1, p.Rows, p.Width)
	var signs, gate array
	if p.OwnSigns {
		signs = r.normal(hal.F32, 1, p.Width)
		for i, value := range signs.values {
			signs.set(i, math.Copysign(1, float64(value)))
		}
		options.Signs = r.input(signs, p.View)
	}
	if p.Gated {
		gate = r.normal(hal.F32, 2, p.Rows, p.Width)
		options.Gate = r.input(gate, p.View)
	}
	want := func(row int) []float64 { return p.transform(x.row(row), signs.row(0), gate.row(row)) }

	var out, xTensor hal.Tensor
	if p.InPlace {
		out = r.overwritten(x, p.View, elementwise, want)
		xTensor = out
	} else {
		out, xTensor = r.output(hal.F32, x.shape, p.View, elementwise, want), r.input(x, p.View)
	}
	return func(cmd *hal.Commands) { kernels.Hadamard(cmd, out, xTensor, options) }
}

func (p Hadamard) transform(x, signs, gate []float64) []float64 {
	if p.Form == kernels.HadamardPlain {
		return reference.Hadamard(x)
	}
	if !p.OwnSigns {
		signs = reference.StandardSigns(p.Width)
	}
	if p.Form == kernels.HadamardPremultiply {
		return reference.Hadamard(reference.Multiply(signs, x))
	}
	undone := reference.Multiply(signs, reference.Hadamard(x))
	if p.Gated {
		return reference.SigmoidGate(undone, gate)
	}
	return undone
}
