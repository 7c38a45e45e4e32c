package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

func applyDelta(j *job) (checkpoint.Tensor, error) {
	inputs := kernels.DeltaInputs{
		Q: j.input("q", "B, L, Hk, Dk", checkpoint.F32),
		K: j.input("k", "B, L, Hk, Dk", checkpoint.F32),
		V: j.input("v", "B, L, H, D", checkpoint.F32),
		A: j.input("a", "B, L, H", checkpoint.F32),
		B: j.input("b", "B, L, H", checkpoint.F32),
	}
	weights := kernels.DeltaWeights{LogRate: j.input("a_log", "H", checkpoint.F32), StepBias: j.input("dt_bias", "H", checkpoint.F32)}
	options := kernels.DeltaOptions{State: j.optional("state", "B, H, Dk, D", checkpoint.F32)}
	return j.compute(inputs.V.Shape(), func(cmd *hal.Commands, out hal.Tensor) { kernels.GatedDelta(cmd, out, inputs, weights, options) })
}
