package cases

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// Conv is kernels.CausalConv.
type Conv struct {
	Sequences              int // 0 means one, without its axis
	Tokens, Channels, Taps int
	Bias, SiLU             bool
	// State starts random, or as NaN where a position is 0, and its final value is checked.
	// Copies of the problem share it, so they agree with the reference only from position 0.
	State       bool
	Positions   []int
	Cuts        []int // the tokens at which one call ends and the next begins
	TokensFirst bool  // x lies as [tokens, sequences, channels], and the taps as [taps, channels]
	View        View
}

// shape returns that of a tensor with some rows for each sequence.
func (p Conv) shape(rows int) []int {
	if p.Sequences == 0 {
		return []int{rows, p.Channels}
	}
	return []int{p.Sequences, rows, p.Channels}
}

func (p Conv) resumes(sequence int) bool {
	return p.State && (p.Positions == nil || p.Positions[sequence] != 0)
}

// randomX returns x on the host and on the device.
func (p Conv) randomX(r *rig) (func(sequence, token int) []float64, hal.Tensor) {
	if sequences := cmp.Or(p.Sequences, 1); p.TokensFirst {
		x := r.normal(hal.F32, 1, p.Tokens, sequences, p.Channels)
		row := func(sequence, token int) []float64 { return x.row(token*sequences + sequence) }
		return row, r.input(x, p.View).Transpose(0, 1).Reshape(p.shape(p.Tokens)...)
	}
	x := r.normal(hal.F32, 1, p.shape(p.Tokens)...)
	return func(sequence, token int) []float64 { return x.row(sequence*p.Tokens + token) }, r.input(x, p.View)
}

// randomTaps returns each channel's weights, unless the rig is dry, and their tensor.
func (p Conv) randomTaps(r *rig) (weights [][]float64, tensor hal.Tensor) {
	taps := r.normal(hal.F32, 1, p.Channels, p.Taps)
	for channel := range len(taps.values) / p.Taps {
		weights = append(weights, taps.row(channel))
	}
	if !p.TokensFirst {
		return weights, r.input(taps, p.View)
	}
	taps.shape = []int{p.Taps, p.Channels}
	for i := range taps.values {
		taps.set(i, weights[i%p.Channels][i/p.Channels])
	}
	return weights, r.input(taps, p.View).Transpose(0, 1)
}

// randomState returns a first state, with NaN wherever it must not count.
func (p Conv) randomState(r *rig) array {
	state := r.normal(hal.F32, 1, p.shape(p.Taps-1)...)
	for i := range state.values {
		if !p.resumes(i / p.Channels / (p.Taps - 1)) {
			state.set(i, math.NaN())
		}
	}
	return state
}

func (p Conv) build(r *rig) func(*hal.Commands) {
	history := p.Taps - 1
	xRow, x := p.randomX(r)
	weights, taps := p.randomTaps(r)
	bias, biasTensor := r.optional(p.Bias, p.Channels, p.View)
	state := p.randomState(r)
	input := func(sequence, token int) []float64 {
		switch {
		case token >= 0:
			return xRow(sequence, token)
		case p.resumes(sequence):
			return state.row(sequence*history + history + token)
		}
		return make([]float64, p.Channels)
	}

	out := r.output(hal.F32, p.shape(p.Tokens), p.View, elementwise, func(row int) []float64 {
		window := make([][]float64, p.Taps)
		for tap := range window {
			window[tap] = input(row/p.Tokens, row%p.Tokens-history+tap)
		}
		sums := reference.Convolve(window, weights)
		if p.Bias {
			sums = reference.Add(sums, bias.row(0))
		}
		if p.SiLU {
			sums = reference.SiLU(sums)
		}
		return sums
	})
	options := kernels.ConvOptions{Bias: biasTensor, SiLU: p.SiLU, Position: r.integers(p.Positions, p.View)}
	if p.State {
		options.State = r.updated(state, p.View, exact, func(row int) []float64 {
			return input(row/history, p.Tokens-history+row%history)
		})
	}
	return func(cmd *hal.Commands) { p.record(cmd, out, x, taps, options) }
}

func (p Conv) record(cmd *hal.Commands, out, x, taps hal.Tensor, options kernels.ConvOptions) {
	from, tokenAxis := 0, x.Rank()-2
	for _, to := range slices.Concat(p.Cuts, []int{p.Tokens}) {
		kernels.CausalConv(cmd, out.Slice(tokenAxis, from, to), x.Slice(tokenAxis, from, to), taps, options)
		from, options.Position = to, hal.Tensor{}
	}
}
