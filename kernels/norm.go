package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

// NormOptions describes an RMS norm: Scale · x/√(mean(x²) + Epsilon) ⊙ Weight, over the last axis.
type NormOptions struct {
	Weight  hal.Tensor // F32 [width], used as stored; optional
	Epsilon float32
	Scale   float32 // 0 means 1
}

// Norm records out = norm(x).
//
// x is F32 [..., width], and out is F32 or F16 of the same shape. out may be x.
func Norm(cmd *hal.Commands, out, x hal.Tensor, options NormOptions) {
	rowOp{out: out, x: x, norms: true, RowOptions: RowOptions{Norm: options}}.record(cmd, "Norm")
}

// AddNorm records x += y, then out = norm(x), in one pass: the end of one half of a block and the start of the next.
//
// x and y are F32 [..., width], and out is F32 or F16 of the same shape. out may be y.
func AddNorm(cmd *hal.Commands, out, x, y hal.Tensor, options NormOptions) {
	rowOp{out: out, x: x, y: y, adds: true, norms: true, RowOptions: RowOptions{Norm: options}}.record(cmd, "AddNorm")
}

// Add records x += y, for F32 tensors of one shape.
func Add(cmd *hal.Commands, x, y hal.Tensor) {
	rowOp{x: x, y: y, adds: true}.record(cmd, "Add")
}

func (o *op) checkNorm(out, x hal.Tensor, options NormOptions) {
	o.tensor("x", x, hal.F32)
	o.tensor("out", out, hal.F32, hal.F16)
	o.shape("out", out, x.Shape()...)
	o.checkNormOptions(out, options)
}

func (o *op) checkNormOptions(out hal.Tensor, options NormOptions) {
	o.optional("Weight", options.Weight, hal.F32, out.Dim(-1))
	o.apart("out", out, "Weight", options.Weight)
	o.finite("Epsilon", options.Epsilon, 0)
	o.finite("Scale", options.Scale, anyFloat)
}

func inverseRMS(values []float32, epsilon float32) float32 {
	squares := 0.0
	for _, value := range values {
		squares += float64(value) * float64(value)
	}
	return float32(1 / math.Sqrt(squares/float64(len(values))+float64(epsilon)))
}

// scaleRow sets out = factor · values ⊙ weight, where weight may be nil.
func scaleRow(out, values []float32, factor float32, weight []float32) {
	for i, value := range values {
		out[i] = value * factor
		if weight != nil {
			out[i] *= weight[i]
		}
	}
}
