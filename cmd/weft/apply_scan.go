package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

var scanConventions = map[string]kernels.ScanConvention{"adjacent": kernels.AdjacentPairs, "official": kernels.OfficialMamba}

func applyScan(j *job) (checkpoint.Tensor, error) {
	inputs := kernels.ScanInputs{
		C:        j.input("c", "B, L, R, G, N", checkpoint.F32),
		B:        j.input("b", "B, L, R, G, N", checkpoint.F32),
		X:        j.input("x", "B, L, H, P", checkpoint.F32),
		Z:        j.optional("z", "B, L, H, P", checkpoint.F32),
		LogDecay: j.input("adt", "B, L, H", checkpoint.F32),
		Step:     j.input("dt", "B, L, H", checkpoint.F32),
		Trap:     j.input("trap", "B, L, H", checkpoint.F32),
		Angle:    scanAngle(j),
	}
	weights := kernels.ScanWeights{
		CBias:  j.input("c_bias", "H, R, N", checkpoint.F32),
		BBias:  j.input("b_bias", "H, R, N", checkpoint.F32),
		MixX:   j.input("mx", "H, R, P", checkpoint.F32),
		MixOut: j.optional("mo", "H, R, P", checkpoint.F32),
		Skip:   j.optional("d", "H", checkpoint.F32),
		Norm:   j.optional("norm", "H, P", checkpoint.F32),
	}
	if !inputs.Z.IsZero() {
		weights.MixZ = j.input("mz", "H, R, P", checkpoint.F32)
	}
	var options kernels.ScanOptions
	if !weights.Norm.IsZero() {
		options.Epsilon = j.number("eps")
	}
	if j.says("convention") {
		options.Convention, _ = choose(j, "convention", scanConventions) // the job keeps the error
	}

	x := inputs.X
	shape := x.Shape()
	if weights.MixOut.IsZero() {
		shape = []int{x.Dim(0), x.Dim(1), inputs.C.Dim(2), x.Dim(2), x.Dim(3)}
	}
	return j.compute(shape, func(cmd *hal.Commands, out hal.Tensor) { kernels.MIMOScan(cmd, out, inputs, weights, options) })
}

// scanAngle returns the angles in either shape, or the zero Tensor if A is 0.
func scanAngle(j *job) hal.Tensor {
	stored, err := j.file.Tensor("angle")
	j.fail(err)
	switch axes := len(stored.Shape); {
	case axes > 0 && stored.Shape[axes-1] == 0:
		return hal.Tensor{}
	case axes == 4:
		return j.input("angle", "B, L, H, A", checkpoint.F32)
	}
	return j.input("angle", "B, L, A", checkpoint.F32)
}
