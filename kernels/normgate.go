package kernels

import "github.com/weft/weft/hal"

// NormGate records out = norm(x) ⊙ silu(z), with silu(z) = z/(1 + e^−z). The gate takes no part in the norm.
//
// x and z are F32 [..., width], and out is F32 or F16 of the same shape. out may be x or z.
func NormGate(cmd *hal.Commands, out, x, z hal.Tensor, options NormOptions) {
	record(cmd, "NormGate", func(o *op) {
		o.checkNorm(out, x, options)
		o.tensor("z", z, hal.F32)
		o.shape("z", z, x.Shape()...)
		o.apartOrSame("out", out, "x", x)
		o.apartOrSame("out", out, "z", z)
	}, func(o *op) {
		n := normGate{width: x.Dim(-1), NormOptions: options}
		n.Weight, n.Scale = o.input(n.Weight, quad), orOne(n.Scale)
		n.out, n.x = o.outputRows(out, quad), o.inputRows(x, quad)
		if n.z = headsInPanel(z); n.z.Err() == nil && o.oversized(n.out, n.x, n.z).IsZero() {
			o.dispatchNormGate(n)
			return
		}
		for piece := range o.rowPieces(n.out, n.x, o.inputRows(z, quad)) {
			n.out, n.x, n.z = piece[0], piece[1], piece[2].Reshape(piece[2].Dim(0), 1, piece[2].Dim(1))
			o.dispatchNormGate(n)
		}
	})
}

// headsInPanel returns t as [tokens, heads, width], if the kernel can read it so. A projection
// leaves other columns between one token's heads and the next's, and they then need no staging.
func headsInPanel(t hal.Tensor) hal.Tensor {
	if t.Rank() < 3 || !vectored(t, quad) {
		return hal.Tensor{}
	}
	return t.Reshape(t.Len()/t.Dim(-2)/t.Dim(-1), t.Dim(-2), t.Dim(-1))
}

// normGate is one launch of NormGate.
type normGate struct {
	out, x hal.Tensor // [rows, width]
	z      hal.Tensor // [tokens, heads, width], with as many rows
	width  int
	NormOptions
}

func (o *op) dispatchNormGate(n normGate) {
	constants, grid := o.normTeams(n.x, named{"WEIGHTED": !n.Weight.IsZero(), "OUT_F16": isF16(n.out)})
	o.cmd.Dispatch(hal.Dispatch{
		Program: bothForms("norm_gate.wgsl", constants, n.onHost),
		Grid:    grid,
		In:      tensors{"x": n.x, "z": n.z, "weight": n.Weight},
		Out:     tensors{"out": n.out},
		Params: named{
			"rows": n.x.Dim(0), "width": n.width, "epsilon": n.Epsilon, "scale": n.Scale,
			"x_stride": stride(n.x, 0, quad), "out_stride": stride(n.out, 0, quad),
			"z_heads": n.z.Dim(1), "z_strides": []int{stride(n.z, 0, quad), stride(n.z, 1, quad)},
		},
	})
}

func (n normGate) onHost(host hal.Host) {
	x, z, weight, out := float32sOf(host, n.x), float32sOf(host, n.z), float32sOf(host, n.Weight), floatsOf(host, n.out)
	host.Parallel(n.x.Dim(0), func(from, to int) {
		gated := make([]float32, n.width)
		for row := from; row < to; row++ {
			values := x[row*n.x.Stride(0):][:n.width]
			scaleRow(gated, values, n.Scale*inverseRMS(values, n.Epsilon), weight)
			gates := z[headStart(n.z, row/n.z.Dim(1), row%n.z.Dim(1), 0):]
			gateRow(gated, gates)
			scaleRow(gated, gated, 1, gates)
			out.store(row*n.out.Stride(0), gated)
		}
	})
}
