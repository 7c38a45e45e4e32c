package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

type rowForm struct{ adds, norms bool }

var rowForms = map[string]rowForm{"add": {adds: true}, "norm": {norms: true}, "add_norm": {adds: true, norms: true}}

func applyRowOp(j *job) (checkpoint.Tensor, error) {
	form, err := choose(j, "form", rowForms)
	if err != nil {
		return checkpoint.Tensor{}, err
	}
	vector := func(name string) hal.Tensor { return j.optional(name, "H", checkpoint.F32) }
	x, y := j.input("x", "n, H", checkpoint.F32), hal.Tensor{}
	options := kernels.RowOptions{
		Bias: vector("bias"), LayerScale: vector("layer_scale"), Norm: kernels.NormOptions{Weight: vector("w")},
		Gate: j.anyShape("gate", checkpoint.F32), Scale: j.anyShape("scale", checkpoint.F32), Shift: j.anyShape("shift", checkpoint.F32),
		Index: j.optional("idx", "n", checkpoint.U32),
	}
	if form.adds {
		y = j.input("y", "n, H", checkpoint.F32)
	}
	if form.norms {
		options.Norm.Epsilon, options.Norm.Scale = j.number("eps"), j.factor("oscale")
	}
	return j.compute(x.Shape(), func(cmd *hal.Commands, out hal.Tensor) {
		if form.norms {
			kernels.RowOp(cmd, out, x, y, options)
		} else {
			kernels.RowOp(cmd, hal.Tensor{}, x, y, options)
			kernels.Copy(cmd, out, x)
		}
	})
}

func applySwiGLU(j *job) (checkpoint.Tensor, error) { return applyActivation(j, kernels.SwiGLU) }

func applySitu(j *job) (checkpoint.Tensor, error) { return applyActivation(j, kernels.Situ) }

func applyActivation(j *job, activate func(cmd *hal.Commands, out, gate, up hal.Tensor, options kernels.SwiGLUOptions)) (checkpoint.Tensor, error) {
	gate := j.input("gate", "n, F", checkpoint.F32, checkpoint.F16)
	up := j.input("up", "n, F", checkpoint.F32, checkpoint.F16)
	options := kernels.SwiGLUOptions{
		GateBias: j.optional("gate_bias", "F", checkpoint.F32), UpBias: j.optional("up_bias", "F", checkpoint.F32), Scale: j.factor("oscale"),
	}
	return j.compute(gate.Shape(), func(cmd *hal.Commands, out hal.Tensor) { activate(cmd, out, gate, up, options) })
}

func applyAmax(j *job) (checkpoint.Tensor, error) {
	x := j.anyShape("x", checkpoint.F32, checkpoint.F16)
	return j.compute([]int{1}, func(cmd *hal.Commands, out hal.Tensor) {
		hal.Upload(cmd, out, []float32{0})
		kernels.Amax(cmd, out, x)
	})
}
