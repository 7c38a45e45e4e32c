package kernels

import "github.com/weft/weft/hal"

// QKVOptions describes what RotateQKV does to each head u, in this order:
//
//  1. With its bias, u ← u + BiasScale · bias[head].
//  2. For q and k, with their norm, u ← norm(u).
//  3. For q and k, with Table, the rotation of RotateOptions.
type QKVOptions struct {
	// QBias, KBias and VBias are F32 [heads, width]. Each is optional.
	QBias, KBias, VBias hal.Tensor
	// BiasScale is the factor that the panel was stored with, to keep it in the range of F16. 0 means 1.
	BiasScale float32
	// QNorm and KNorm are optional. On a panel that was stored with a factor, their Epsilon takes its
	// square. QNorm's Scale is the query's factor: with log₂e/√width there, Attention's Scale is math.Ln2.
	QNorm, KNorm *NormOptions
	// Table and Position are as in RotateOptions. All sequences share the table.
	Table, Position hal.Tensor
}

// RotateQKV records, in place and in one launch, the step between a block's projection and its attention.
//
// q, k and v are all F32 or all F16, [sequences, tokens, heads, width] or [tokens, heads, width], and
// may differ in their heads. The width is at most 512. They are usually views of one panel, as three runs
// of columns or head by head. Without a VBias, v is left as it is and may be the zero Tensor.
func RotateQKV(cmd *hal.Commands, q, k, v hal.Tensor, options QKVOptions) {
	record(cmd, "RotateQKV", func(o *op) {
		o.checkQKV(q, k, v, options)
	}, func(o *op) {
		part := func(t, bias hal.Tensor, steps RotateOptions) rotation {
			t = o.updated(asSequences(t), quad)
			r := o.newRotation(t, t, steps)
			r.width, r.bias, r.biasScale = q.Dim(-1), o.input(bias, quad), orOne(options.BiasScale)
			return r
		}
		table, position := o.dense(options.Table, 2), o.input(options.Position, 1)
		parts := qkv{
			part(q, options.QBias, RotateOptions{Norm: options.QNorm, Table: table, Position: position}),
			part(k, options.KBias, RotateOptions{Norm: options.KNorm, Table: table, Position: position}),
		}
		if !options.VBias.IsZero() {
			parts[2] = part(v, options.VBias, RotateOptions{})
		}
		o.rotateQKV(parts)
	})
}

func (o *op) checkQKV(q, k, v hal.Tensor, options QKVOptions) {
	o.tensor("q", q, hal.F32, hal.F16)
	o.finite("BiasScale", options.BiasScale, anyFloat)
	o.apart("q", q, "k", k)
	o.apart("q", q, "v", v)
	o.apart("k", k, "v", v)
	check := func(name string, t hal.Tensor, biasName string, bias hal.Tensor) {
		o.tensor(name, t, q.DType())
		o.require(t.Rank() == q.Rank() && t.Dim(-4) == q.Dim(-4) && t.Dim(-3) == q.Dim(-3) && t.Dim(-1) == q.Dim(-1),
			"%s is %v, and must have the sequences, the tokens and the width of q, %v", name, t, q)
		o.checkHeads(name, t, MaxHeadWidth)
		o.optional(biasName, bias, hal.F32, t.Dim(-2), t.Dim(-1))
		for _, input := range []hal.Tensor{options.QBias, options.KBias, options.VBias} {
			o.apart(name, t, "a bias", input)
		}
		for _, norm := range []*NormOptions{options.QNorm, options.KNorm} {
			o.checkRotateOptions(name, t, t, RotateOptions{Norm: norm, Table: options.Table, Position: options.Position})
		}
	}
	check("q", q, "QBias", options.QBias)
	check("k", k, "KBias", options.KBias)
	if !v.IsZero() || !options.VBias.IsZero() {
		check("v", v, "VBias", options.VBias)
	}
}

// qkv holds the rotations of q, k and v. One without an x is absent.
type qkv [3]rotation

// rotateQKV takes one launch, unless the device cannot bind the panel: then each part goes by itself, in pieces.
func (o *op) rotateQKV(parts qkv) {
	if o.failed() {
		return
	}
	if o.oversized(parts[0].x, parts[1].x, parts[2].x, parts[0].table).IsZero() {
		o.dispatchQKV(parts, parts[0])
		return
	}
	for i, part := range parts {
		if !part.x.IsZero() {
			o.rotateInPieces(part, func(piece rotation) {
				var alone qkv
				alone[i] = piece
				o.dispatchQKV(alone, piece)
			})
		}
	}
}

// dispatchQKV takes what the parts have in common from one of them.
func (o *op) dispatchQKV(parts qkv, common rotation) {
	q, k, v := parts[0], parts[1], parts[2]
	d := o.bindHeads(common, "rotate_qkv.wgsl", named{
		"HAS_Q": !q.x.IsZero(), "Q_BIASED": !q.bias.IsZero(), "Q_NORMS": q.norms, "Q_WEIGHTED": !q.norm.Weight.IsZero(),
		"HAS_K": !k.x.IsZero(), "K_BIASED": !k.bias.IsZero(), "K_NORMS": k.norms, "K_WEIGHTED": !k.norm.Weight.IsZero(),
		"HAS_V": !v.x.IsZero(),
	}, tensors{
		"q": q.x, "q_bias": q.bias, "q_weight": q.norm.Weight,
		"k": k.x, "k_bias": k.bias, "k_weight": k.norm.Weight,
		"v": v.x, "v_bias": v.bias,
	}, named{
		"q_strides": headStrides(q.x, quad), "k_strides": headStrides(k.x, quad), "v_strides": headStrides(v.x, quad),
		"first_k_group": q.groups(), "first_v_group": q.groups() + k.groups(),
		"heads":        []int{q.x.Dim(2), k.x.Dim(2), v.x.Dim(2)},
		"bias_strides": []int{stride(q.bias, 0, quad), stride(k.bias, 0, quad), stride(v.bias, 0, quad)},
		"epsilons":     []float32{q.norm.Epsilon, k.norm.Epsilon},
		"scales":       []float32{q.norm.Scale, k.norm.Scale},
		"bias_scale":   common.biasScale,
	})
	d.Grid[0] = q.groups() + k.groups() + v.groups()
	d.Out = tensors{"q": q.x, "k": k.x, "v": v.x}
	d.Program.Go = func(host hal.Host) {
		for _, part := range parts {
			if !part.x.IsZero() {
				part.onHost(host)
			}
		}
	}
	o.cmd.Dispatch(d)
}
