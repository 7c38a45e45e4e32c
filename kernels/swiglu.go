package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

// SwiGLUOptions adjusts SwiGLU.
type SwiGLUOptions struct {
	Scale float32 // 0 means 1
}

// SwiGLU records out = Scale · silu(gate) ⊙ up, with silu(g) = g/(1 + e^−g).
//
// gate and up are both F32 or both F16, often the two halves of one panel.
// out is F32 or F16. All have one shape, and out may be gate or up.
func SwiGLU(cmd *hal.Commands, out, gate, up hal.Tensor, options SwiGLUOptions) {
	record(cmd, "SwiGLU", func(o *op) {
		o.tensor("gate", gate, hal.F32, hal.F16)
		o.tensor("up", up, gate.DType())
		o.tensor("out", out, hal.F32, hal.F16)
		o.shape("up", up, gate.Shape()...)
		o.shape("out", out, gate.Shape()...)
		o.apartOrSame("out", out, "gate", gate)
		o.apartOrSame("out", out, "up", up)
		o.finite("Scale", options.Scale, anyFloat)
	}, func(o *op) {
		for piece := range o.rowPieces(o.outputRows(out, quad), o.inputRows(gate, quad), o.inputRows(up, quad)) {
			o.dispatchSwiGLU(swiGLU{out: piece[0], gate: piece[1], up: piece[2], scale: orOne(options.Scale)})
		}
	})
}

type swiGLU struct {
	out, gate, up hal.Tensor
	scale         float32
}

func (o *op) dispatchSwiGLU(s swiGLU) {
	threads := o.maxThreads()
	o.cmd.Dispatch(hal.Dispatch{
		Program: bothForms("swiglu.wgsl", named{"THREADS": threads, "IN_F16": isF16(s.gate), "OUT_F16": isF16(s.out)}, s.onHost),
		Grid:    []int{ceilDiv(s.out.Len()/quad, threads)},
		In:      tensors{"gate": s.gate, "up": s.up},
		Out:     tensors{"out": s.out},
		Params: named{
			"rows": s.out.Dim(0), "quads": s.out.Dim(1) / quad, "scale": s.scale,
			"gate_stride": stride(s.gate, 0, quad), "up_stride": stride(s.up, 0, quad), "out_stride": stride(s.out, 0, quad),
		},
	})
}

func (s swiGLU) onHost(host hal.Host) {
	out, gate, up := floatsOf(host, s.out), floatsOf(host, s.gate), floatsOf(host, s.up)
	host.Parallel(s.out.Dim(0), func(from, to int) {
		gates, values := make([]float32, s.out.Dim(1)), make([]float32, s.out.Dim(1))
		for row := from; row < to; row++ {
			gate.load(gates, row*s.gate.Stride(0))
			up.load(values, row*s.up.Stride(0))
			for i, g := range gates {
				values[i] *= s.scale * float32(float64(g)/(1+math.Exp(-float64(g))))
			}
			out.store(row*s.out.Stride(0), values)
		}
	})
}
