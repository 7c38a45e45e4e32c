package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

func applyLogProbability(j *job) (checkpoint.Tensor, error) {
	logits, tokens := j.input("logits", "n, vocabulary", checkpoint.F32), j.input("tokens", "n", checkpoint.U32)
	return j.compute([]int{logits.Dim(0)}, func(cmd *hal.Commands, out hal.Tensor) { kernels.LogProbability(cmd, out, logits, tokens) })
}
