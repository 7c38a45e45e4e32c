package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

func applyNormGate(j *job) (checkpoint.Tensor, error) {
	x, z := j.input("x", "rows, d", checkpoint.F32), j.input("z", "rows, d", checkpoint.F32)
	options := kernels.NormOptions{Weight: j.input("w", "d", checkpoint.F32), Epsilon: j.number("eps")}
	return j.compute(x.Shape(), func(cmd *hal.Commands, out hal.Tensor) { kernels.NormGate(cmd, out, x, z, options) })
}
