package kernels

import "github.com/weft/weft/hal"

// MatMulOptions adjusts MatMul.
type MatMulOptions struct {
	Multiplier float32    // 0 means 1
	Bias       hal.Tensor // F32 [w.Rows()]; optional
	// Precise forbids rounding the tokens to bf16, whose errors add up over the blocks of a deep model.
	Precise bool
}

// MatMul records y[t, o] = Multiplier · Σₖ x[t, k] · w[o, k] + Bias[o].
//
// x is F32 or F16 [..., w.Cols()], and y is F32 or F16 [..., w.Rows()].
//
// With several tokens, a device's matrix units take both sides as f16, for a
// relative error of about 3e-4. Each token is first scaled into f16's range.
// Weights in f32 or with f32 scales, and weights outside that range, are multiplied in f32.
// On Metal, quant.Affine4 weights take 5 to 32 tokens as bf16 unless Precise is set, for an error of about 2e-3.
func MatMul(cmd *hal.Commands, y, x hal.Tensor, w *Weights, options MatMulOptions) {
	record(cmd, "MatMul", func(o *op) {
		o.weights("w", w)
		o.tensor("x", x, hal.F32, hal.F16)
		o.shape("x", x, withLast(x, w.Cols())...)
		o.tensor("y", y, hal.F32, hal.F16)
		o.shape("y", y, withLast(x, w.Rows())...)
		o.optional("Bias", options.Bias, hal.F32, w.Rows())
		o.apart("y", y, "x", x)
		o.apart("y", y, "Bias", options.Bias)
		o.finite("Multiplier", options.Multiplier, anyFloat)
	}, func(o *op) {
		// Kernels store single elements, which emulated f16 cannot.
		if isF16(y) && !o.caps.F16 && !o.caps.Go {
			y = o.stagedOutput(y, hal.F32, 1)
		}
		bias := o.input(options.Bias, 1)
		for piece := range o.rowPieces(o.outputRows(y, 1), o.inputRows(x, quad)) {
			for _, part := range w.matrix().Parts() {
				end := part.First + part.Rows
				o.multiply(product{
					y: piece[0].Slice(1, part.First, end), x: piece[1], w: (*weightPart)(&part),
					bias: bias.Slice(0, part.First, end), multiplier: orOne(options.Multiplier), precise: options.Precise,
				})
			}
		}
	})
}

// product is a matmul with one part of the weights.
type product struct {
	y, x, bias hal.Tensor
	w          *weightPart
	multiplier float32
	precise    bool
}

func (p product) tokens() int { return p.x.Dim(0) }

// The most tokens for which the vector kernel beats the matrix units, and the portable tiles.
const (
	vectorTokensBesideUnits = 1
	vectorTokens            = 24
)

func (o *op) multiply(p product) {
	switch {
	case o.caps.Go:
		o.cmd.Dispatch(p.bind(hal.Dispatch{Program: hal.Program{Constants: named{}, Go: p.onHost}}))
	case p.tokens() > vectorTokensBesideUnits && (o.multiplyPacked(p) || o.multiplyInF16(p)):
		// One of them has recorded it.
	case p.tokens() <= vectorTokens:
		o.multiplyVector(p, o.vectorTiles(p))
	default:
		o.multiplyPortable(p, o.portableTiles(p))
	}
}

// bind adds the arguments that every variant in WGSL takes to a dispatch.
func (p product) bind(d hal.Dispatch) hal.Dispatch {
	d = p.w.bind(p.bindInput(d))
	d.Program.Constants["OUT_F16"], d.Program.Constants["BIASED"] = isF16(p.y), !p.bias.IsZero()
	d.In["bias"], d.Out = p.bias, tensors{"y": p.y}
	d.Params["y_stride"], d.Params["multiplier"] = stride(p.y, 0, 1), p.multiplier
	return d
}

// bindInput adds the arguments of matmul/input.wgsl to a dispatch.
func (p product) bindInput(d hal.Dispatch) hal.Dispatch {
	if d.In == nil {
		d.In = tensors{}
	}
	if d.Params == nil {
		d.Params = named{}
	}
	d.In["x"] = p.x
	d.Params["tokens"], d.Params["x_quads"], d.Params["x_stride"] = p.tokens(), p.x.Dim(1)/quad, stride(p.x, 0, quad)
	return d
}

func (o *op) multiplyVector(p product, t vectorTiles) {
	o.cmd.Dispatch(p.bind(hal.Dispatch{
		Program: wgslProgram("matmul/vector.wgsl", named{
			"LANES": t.lanes, "SLICES": t.slices, "ROWS": t.rows, "DEPTH": t.depth, "TOKENS": t.tokens,
			"IN_F16": isF16(p.x), "RAGGED": p.x.Dim(1) != roundUp(p.w.Cols, t.slices*t.depth*p.w.block()),
		}),
		Grid: []int{ceilDiv(p.w.Rows, t.lanes*t.rows), ceilDiv(p.tokens(), t.tokens)},
	}))
}

func (o *op) multiplyPortable(p product, t portableTiles) {
	o.cmd.Dispatch(p.bind(hal.Dispatch{
		Program: wgslProgram("matmul/portable.wgsl", named{
			"TILE": t.side, "SPAN": t.span, "IN_F16": isF16(p.x), "RAGGED": p.x.Dim(1) != p.w.Cols,
		}),
		Grid: []int{ceilDiv(p.tokens(), t.side), ceilDiv(p.w.Rows, t.side)},
	}))
}
