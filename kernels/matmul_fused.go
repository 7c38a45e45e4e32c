package kernels

import "github.com/weft/weft/hal"

// fusedSteps is what matmul/vector.wgsl does before and after the product of one token.
type fusedSteps struct {
	norms, swiGLU, accumulates bool
	norm                       NormOptions
	width                      int // of x, without padding
}

func (o *op) fusedSteps(w *Weights, options MatMulOptions) fusedSteps {
	f := fusedSteps{norms: options.Norm != nil, swiGLU: options.SwiGLU, accumulates: options.Accumulate, width: w.Cols()}
	if f.norms {
		f.norm = *options.Norm
		f.norm.Weight = o.input(f.norm.Weight, quad)
	}
	return f
}

// bind adds the steps' arguments to a dispatch that has the product's.
func (f fusedSteps) bind(d hal.Dispatch) hal.Dispatch {
	constants := d.Program.Constants
	constants["NORMS"], constants["NORM_WEIGHTED"] = f.norms, !f.norm.Weight.IsZero()
	constants["SWIGLU"], constants["ACCUMULATES"] = f.swiGLU, f.accumulates
	d.In["norm_weight"] = f.norm.Weight
	d.Params["width"], d.Params["epsilon"], d.Params["norm_scale"] = f.width, f.norm.Epsilon, orOne(f.norm.Scale)
	if f.accumulates {
		d.In["y"] = d.Out["y"]
	}
	return d
}

// splitsOffStep reports whether a matmul has a step that cannot be fused. If
// so, it records that as an operation of its own, and the rest as another MatMul.
func (o *op) splitsOffStep(y, x hal.Tensor, w *Weights, options MatMulOptions) bool {
	// A gate must be in the same launch as its up projection.
	if !o.caps.Go && x.Len() == w.Cols() && (!options.SwiGLU || len(w.matrix().Parts()) == 1) {
		return false
	}
	rest := options
	switch {
	case options.Accumulate:
		branch := o.temporary(hal.F32, y.Shape()...)
		rest.Accumulate = false
		MatMul(o.cmd, branch, x, w, rest)
		Add(o.cmd, y, branch)
	case options.SwiGLU:
		panel, half := o.temporary(hal.F32, withLast(y, w.Rows())...), w.Rows()/2
		rest.SwiGLU = false
		MatMul(o.cmd, panel, x, w, rest)
		SwiGLU(o.cmd, y, panel.Slice(-1, 0, half), panel.Slice(-1, half, 2*half), SwiGLUOptions{})
	case options.Norm != nil:
		normed := o.temporary(hal.F32, x.Shape()...)
		rest.Norm = nil
		Norm(o.cmd, normed, x, *options.Norm)
		MatMul(o.cmd, y, normed, w, rest)
	default:
		return false
	}
	return true
}
