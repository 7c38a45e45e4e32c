package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

func applyAttention(j *job) (checkpoint.Tensor, error) {
	options := kernels.AttentionOptions{
		Causal:      j.flag("causal"),
		OutputScale: j.factor("oscale"),
		PrefixK:     j.optional("prefix_k", "B, Tp, Hkv, D", checkpoint.F16),
		PrefixV:     j.optional("prefix_v", "B, Tp, Hkv, D", checkpoint.F16),
		Gate:        j.optional("gate", "B, Tq, H, D", checkpoint.F32),
		Visible:     j.anyShape("vis", checkpoint.U32),
	}
	q := j.input("q", "B, Tq, H, D", checkpoint.F16)
	k := j.input("k", "B, Tk, Hkv, D", checkpoint.F16)
	v := j.input("v", "B, Tk, Hkv, D", checkpoint.F16)
	return j.compute(q.Shape(), func(cmd *hal.Commands, out hal.Tensor) { kernels.Attention(cmd, out, q, k, v, options) })
}

// applyQKV gives the heads of q, then those of k, then those of v.
func applyQKV(j *job) (checkpoint.Tensor, error) {
	q := j.input("q", "B, T, H, D", checkpoint.F16, checkpoint.F32)
	k := j.input("k", "B, T, Hkv, D", checkpoint.F16, checkpoint.F32)
	v := j.input("v", "B, T, Hkv, D", checkpoint.F16, checkpoint.F32)
	options := kernels.QKVOptions{
		QBias:     j.optional("q_bias", "H, D", checkpoint.F32),
		KBias:     j.optional("k_bias", "Hkv, D", checkpoint.F32),
		VBias:     j.optional("v_bias", "Hkv, D", checkpoint.F32),
		BiasScale: j.factor("bscale"),
		QNorm:     &kernels.NormOptions{Weight: j.optional("wq", "D", checkpoint.F32), Epsilon: j.number("eps"), Scale: j.factor("qmul")},
		KNorm:     &kernels.NormOptions{Weight: j.optional("wk", "D", checkpoint.F32), Epsilon: j.number("eps")},
		Table:     j.optional("table", "T, pairs, 2", checkpoint.F32),
	}
	shape := []int{q.Dim(0), q.Dim(1), q.Dim(2) + k.Dim(2) + v.Dim(2), q.Dim(3)}
	j.require(q.Len()+k.Len()+v.Len() == shape[0]*shape[1]*shape[2]*shape[3], "q, k and v are %v, %v and %v, and may differ only in their heads", q, k, v)
	return j.compute(shape, func(cmd *hal.Commands, out hal.Tensor) {
		kernels.RotateQKV(cmd, q, k, v, options)
		first := 0
		for _, part := range []hal.Tensor{q, k, v} {
			kernels.Copy(cmd, out.Slice(2, first, first+part.Dim(2)), part)
			first += part.Dim(2)
		}
	})
}
