package main

import (
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

const epsilon = 1e-5

// layer is the MIMO form of the module Mamba3 in state-spaces/mamba, for one sequence.
type layer struct {
	shape                kernels.ScanShape
	groups               int
	in, out              *kernels.Weights
	dtBias, bNorm, cNorm hal.Tensor
	scan                 kernels.ScanWeights
}

// record records out = layer(input), for F32 [tokens, width] tensors, and takes the state past those tokens.
func (l *layer) record(cmd *hal.Commands, out, input hal.Tensor, state kernels.ScanState) {
	tokens, heads, inner := input.Dim(0), l.shape.Heads, l.shape.Heads*l.shape.HeadWidth
	keyWidth := l.shape.Rank * l.groups * l.shape.StateWidth

	// One product makes everything, and the parts stay where they are, as views of its columns.
	projection := cmd.Scratch(hal.F32, tokens, l.in.Rows())
	kernels.MatMul(cmd, projection, input, l.in, kernels.MatMulOptions{})
	column := 0
	next := func(width int) hal.Tensor {
		column += width
		return projection.Slice(1, column-width, column)
	}
	z := next(inner).Reshape(1, tokens, heads, l.shape.HeadWidth)
	x := next(inner).Reshape(1, tokens, heads, l.shape.HeadWidth)
	b := next(keyWidth).Reshape(1, tokens, l.shape.Rank, l.groups, l.shape.StateWidth)
	c := next(keyWidth).Reshape(1, tokens, l.shape.Rank, l.groups, l.shape.StateWidth)
	dt, a, trap, angle := next(heads), next(heads), next(heads), next(l.shape.Angles)

	step, logDecay := cmd.Scratch(hal.F32, tokens, heads), cmd.Scratch(hal.F32, tokens, heads)
	discretize(cmd, step, logDecay, dt, a, l.dtBias)
	kernels.Norm(cmd, b, b, kernels.NormOptions{Weight: l.bNorm, Epsilon: epsilon})
	kernels.Norm(cmd, c, c, kernels.NormOptions{Weight: l.cNorm, Epsilon: epsilon})

	batched := func(t hal.Tensor) hal.Tensor { return t.Reshape(1, tokens, t.Dim(1)) }
	inputs := kernels.ScanInputs{
		C: c, B: b, X: x, Z: z,
		LogDecay: batched(logDecay), Step: batched(step), Trap: batched(trap), Angle: batched(angle),
	}
	y := cmd.Scratch(hal.F32, x.Shape()...)
	kernels.MIMOScan(cmd, y, inputs, l.scan, kernels.ScanOptions{Epsilon: epsilon, Convention: kernels.OfficialMamba, State: state})
	kernels.MatMul(cmd, out, y.Reshape(tokens, inner), l.out, kernels.MatMulOptions{})

	// The next layer of a model can have this memory.
	for _, scratch := range []hal.Tensor{projection, step, logDecay, y} {
		cmd.Recycle(scratch)
	}
}
