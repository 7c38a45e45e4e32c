package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

const gatedForm = "undo_sigmoid"

var hadamardForms = map[string]kernels.HadamardForm{
	"plain":       kernels.HadamardPlain,
	"premultiply": kernels.HadamardPremultiply,
	"undo":        kernels.HadamardUndo,
	gatedForm:     kernels.HadamardUndo,
}

func applyHadamard(j *job) (checkpoint.Tensor, error) {
	form, err := choose(j, "form", hadamardForms)
	if err != nil {
		return checkpoint.Tensor{}, err
	}
	x := j.input("x", "rows, D", checkpoint.F32)
	options := kernels.HadamardOptions{Form: form}
	if form != kernels.HadamardPlain {
		options.Signs = j.optional("signs", "D", checkpoint.F32)
	}
	if j.text("form") == gatedForm {
		options.Gate = j.input("gate", "rows, D", checkpoint.F32)
	}
	return j.compute(x.Shape(), func(cmd *hal.Commands, out hal.Tensor) { kernels.Hadamard(cmd, out, x, options) })
}
