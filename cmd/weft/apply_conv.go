package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

func applyConv(j *job) (checkpoint.Tensor, error) {
	x, taps := j.input("x", "B, L, C", checkpoint.F32), j.input("weight", "C, n", checkpoint.F32)
	options := kernels.ConvOptions{
		Bias:  j.optional("bias", "C", checkpoint.F32),
		State: j.optional("state", "B, n − 1, C", checkpoint.F32),
		SiLU:  j.flag("silu"),
	}
	return j.compute(x.Shape(), func(cmd *hal.Commands, out hal.Tensor) { kernels.CausalConv(cmd, out, x, taps, options) })
}
