package cases

import (
	"context"
	"slices"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

// ChainTolerance is the relative error that a chain of a few blocks may have.
const ChainTolerance = 5e-3

// modulationChunks is a shift, a scale and a gate for each half of a block.
const modulationChunks = 6

// Stack is random blocks for a device, and their twin in float64. One architecture always gives the same values.
type Stack struct {
	Architecture Architecture
	Blocks       chain.Stack
	Reference    reference.Stack
	rig          *rig
}

// NewStack makes random blocks. Without a store, their weights are planned and stay on the host.
func NewStack(ctx context.Context, device *hal.Device, a Architecture, store Store) (*Stack, error) {
	if store == nil {
		store = func(matrices ...quant.Matrix) (*kernels.Weights, error) {
			sources := make([]kernels.Source, len(matrices))
			for i, matrix := range matrices {
				sources[i].Matrix = matrix
			}
			return kernels.PlanWeights(ctx, device, sources...)
		}
	}
	s := &Stack{Architecture: a, rig: newRig(ctx, device)}
	maker := blockMaker{rig: s.rig, Architecture: a, store: store}
	if s.Blocks = maker.stack(&s.Reference); s.rig.err != nil {
		s.Close()
		return nil, s.rig.err
	}
	return s, nil
}

// Close frees the weights.
func (s *Stack) Close() { s.rig.close() }

// Input returns a random residual stream, and the angles and the modulation that the architecture takes.
func (s *Stack) Input(sequences, tokens int) ([]float32, chain.Input) {
	a, r, input := s.Architecture, s.rig, chain.Input{Sequences: sequences}
	if a.Pairs > 0 {
		input.Angles = r.normal(hal.F32, 10, tokens, a.Pairs).values
	}
	modulation := func() []float32 { return r.normal(hal.F32, 0.4, int(a.Modulation), modulationChunks, a.Width).values }
	if a.Modulation == SharedVector {
		input.Modulation = modulation()
	}
	if a.Modulation > SharedVector {
		for range a.Layers {
			input.Tables = append(input.Tables, modulation())
		}
		for range sequences * tokens {
			input.Index = append(input.Index, r.random.Uint32N(uint32(a.Modulation)))
		}
	}
	return r.normal(hal.F32, 1, sequences*tokens, a.Width).values, input
}

// Pass returns the twin of a residual stream and its input.
func (s *Stack) Pass(x []float32, input chain.Input) ([][]float64, reference.Pass) {
	width := s.Architecture.Width
	rows, pass := widened(x, width), reference.Pass{Sequences: input.Sequences, Skip: input.Skip}
	if input.Angles != nil {
		angles := widened(input.Angles, len(input.Angles)*max(input.Sequences, 1)/len(rows))
		pass.Angles = func(token int) []float64 { return angles[token] }
	}
	if shared := widened(input.Modulation, modulationChunks*width); shared != nil {
		pass.Modulation = func(int, int) []float64 { return shared[0] }
	}
	if input.Tables != nil {
		var tables [][][]float64
		for _, table := range input.Tables {
			tables = append(tables, widened(table, modulationChunks*width))
		}
		pass.Modulation = func(block, row int) []float64 { return tables[block][input.Index[row]] }
	}
	return rows, pass
}

// Want returns what a chain must make of x.
func (s *Stack) Want(x []float32, input chain.Input) []float64 {
	return slices.Concat(s.Reference.Run(s.Pass(x, input))...)
}

// ChainError returns the relative error of what a chain made of x, or that of the
// change alone if it is larger. x could otherwise hide a wrong block.
func ChainError(got, x []float32, want []float64) float64 {
	gotChange, wantChange := make([]float64, len(x)), make([]float64, len(x))
	for i, before := range x {
		gotChange[i], wantChange[i] = float64(got[i])-float64(before), want[i]-float64(before)
	}
	return max(reference.RelativeError(got, want), reference.RelativeError(gotChange, wantChange))
}

func widened(values []float32, width int) (rows [][]float64) {
	matrix := array{shape: []int{len(values) / width, width}, values: values}
	for row := range matrix.shape[0] {
		rows = append(rows, matrix.row(row))
	}
	return rows
}
