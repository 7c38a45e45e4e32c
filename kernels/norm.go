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
	record(cmd, "Norm", func(o *op) {
		o.checkNorm(out, x, options)
		o.apartOrSame("out", out, "x", x)
	}, func(o *op) { o.rowOp(out, x, hal.Tensor{}, options) })
}

// AddNorm records x += y, then out = norm(x), in one pass: the end of one half of a block and the start of the next.
//
// x and y are F32 [..., width], and out is F32 or F16 of the same shape. out may be y.
func AddNorm(cmd *hal.Commands, out, x, y hal.Tensor, options NormOptions) {
	record(cmd, "AddNorm", func(o *op) {
		o.checkAdd(x, y)
		o.checkNorm(out, x, options)
		o.apart("out", out, "x", x)
		o.apartOrSame("out", out, "y", y)
		o.apart("x", x, "Weight", options.Weight)
	}, func(o *op) { o.rowOp(out, x, y, options) })
}

// Add records x += y, for F32 tensors of one shape.
func Add(cmd *hal.Commands, x, y hal.Tensor) {
	record(cmd, "Add", func(o *op) { o.checkAdd(x, y) }, func(o *op) { o.rowOp(hal.Tensor{}, x, y, NormOptions{}) })
}

func (o *op) checkAdd(x, y hal.Tensor) {
	o.tensor("x", x, hal.F32)
	o.tensor("y", y, hal.F32)
	o.shape("y", y, x.Shape()...)
	o.apartOrSame("x", x, "y", y)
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

// rowOp is one launch of the row op. Without y it only norms, and without out it only adds.
type rowOp struct {
	out, x, y hal.Tensor
	width     int
	NormOptions
}

func (o *op) rowOp(out, x, y hal.Tensor, options NormOptions) {
	r := rowOp{width: x.Dim(-1), NormOptions: options}
	r.Weight, r.Scale = o.input(r.Weight, quad), orOne(r.Scale)
	if y.IsZero() {
		x = o.inputRows(x, quad)
	} else {
		x = o.updatedRows(x, quad)
	}
	for piece := range o.rowPieces(x, o.inputRows(y, quad), o.outputRows(out, quad)) {
		r.x, r.y, r.out = piece[0], piece[1], piece[2]
		o.dispatchRowOp(r)
	}
}

func (o *op) dispatchRowOp(r rowOp) {
	const maxHeld = 8
	rows, quads, threads := r.x.Dim(0), r.x.Dim(1)/quad, o.maxThreads()
	team := min(ceilPower(quads), threads)
	constants := o.teamConstants(threads, team, named{
		"ADDS": !r.y.IsZero(), "NORMS": !r.out.IsZero(), "WEIGHTED": !r.Weight.IsZero(), "OUT_F16": isF16(r.out),
		"HELD": min(ceilDiv(quads, team), maxHeld),
	})
	d := hal.Dispatch{
		Program: bothForms("norm.wgsl", constants, r.onHost),
		Grid:    []int{ceilDiv(rows, threads/team)},
		In:      tensors{"x": r.x, "residual": r.y, "weight": r.Weight},
		Out:     tensors{"out": r.out},
		Params: named{
			"rows": rows, "width": r.width, "epsilon": r.Epsilon, "scale": r.Scale,
			"x_stride": stride(r.x, 0, quad), "residual_stride": stride(r.y, 0, quad), "out_stride": stride(r.out, 0, quad),
		},
	}
	if !r.y.IsZero() {
		d.Out["x"] = r.x
	}
	o.cmd.Dispatch(d)
}

func (r rowOp) onHost(host hal.Host) {
	x, y, weight, out := float32sOf(host, r.x), float32sOf(host, r.y), float32sOf(host, r.Weight), floatsOf(host, r.out)
	host.Parallel(r.x.Dim(0), func(from, to int) {
		normed := make([]float32, r.width)
		for row := from; row < to; row++ {
			values := x[row*r.x.Stride(0):][:r.width]
			if y != nil {
				for i, value := range y[row*r.y.Stride(0):][:r.width] {
					values[i] += value
				}
			}
			if !r.out.IsZero() {
				scaleRow(normed, values, r.Scale*inverseRMS(values, r.Epsilon), weight)
				out.store(row*r.out.Stride(0), normed)
			}
		}
	})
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
