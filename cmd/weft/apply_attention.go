package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

func applyAttention(j *job) (checkpoint.Tensor, error) {
	options := kernels.AttentionOptions{Causal: j.flag("causal")}
	q := j.input("q", "B, Tq, H, D", checkpoint.F16)
	defer q.Close()
	k := j.input("k", "B, Tk, Hkv, D", checkpoint.F16)
	defer k.Close()
	v := j.input("v", "B, Tk, Hkv, D", checkpoint.F16)
	defer v.Close()
	return j.compute(q.Shape(), func(cmd *hal.Commands, out hal.Tensor) { kernels.Attention(cmd, out, q, k, v, options) })
}
