package kernels_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// The parity table checks row-major tensors against float64. Other layouts must give the same bits as those.

// transposed returns a copy of t in which two axes have changed places in memory.
func (m maker) transposed(t hal.Tensor, a, b int) hal.Tensor {
	moved := m.empty(t.DType(), t.Transpose(a, b).Shape()...).Transpose(a, b)
	cmd := m.device.Commands()
	defer cmd.Close()
	kernels.Copy(cmd, moved, t)
	require.NoError(m.t, cmd.Run(m.t.Context()))
	return moved
}

func (m maker) random(seed uint64, shape ...int) hal.Tensor {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return m.floats(gaussian(seed, count), shape...)
}

func TestTurboCachesInOtherLayouts(t *testing.T) {
	const tokens, heads, codeBytes = 6, 2, turboWidth * turboBits / 8
	onEach(t, func(t *testing.T, m maker) {
		x, dense := m.random(1, tokens, heads, turboWidth), m.turbo(turboBits, tokens, heads, turboWidth)
		records := m.empty(hal.U8, tokens, heads, codeBytes+4)
		layouts := map[string]kernels.TurboCache{
			"heads first": {Codes: m.transposed(dense.Codes, 0, 1), Norms: m.transposed(dense.Norms, 0, 1)},
			"tokens last": {Codes: m.transposed(dense.Codes, 0, 2), Norms: m.transposed(dense.Norms, 0, 2)},
			"each norm after its codes": {
				Codes: records.Slice(2, 0, codeBytes),
				Norms: records.View(hal.F32, codeBytes, []int{tokens, heads, 1}, []int{records.Stride(0) / 4, records.Stride(1) / 4, 1}),
			},
		}
		attend := func(cache kernels.TurboCache) []float32 {
			out, last := m.f32(1, heads, turboWidth), kernels.AttentionOptions{Causal: true, Position: m.integers(tokens - 1)}
			return m.run(out, func(c *hal.Commands) {
				kernels.AppendTurbo(c, cache, x, kernels.RotateOptions{Position: m.integers(0)})
				kernels.AttentionTurbo(c, out, m.random(2, 1, heads, turboWidth), cache, cache, last)
			})
		}
		want := attend(dense)
		for name, cache := range layouts {
			assert.Equal(t, want, attend(cache), name)
		}
	})
}

func TestDeltaWithATransposedState(t *testing.T) {
	const tokens, heads, width = 2, 2, 32
	onEach(t, func(t *testing.T, m maker) {
		dense := m.delta(tokens, 1, heads, width)
		for i, tensor := range []*hal.Tensor{&dense.Q, &dense.K, &dense.V, &dense.A, &dense.B, &dense.LogRate, &dense.StepBias, &dense.State} {
			*tensor = m.random(uint64(i), tensor.Shape()...)
		}
		dense.Position = m.integers(1)
		other := dense
		other.State, other.A, other.B = m.transposed(dense.State, 1, 2), m.transposed(dense.A, 0, 1), m.transposed(dense.B, 0, 1)
		for step := range 2 {
			assert.Equal(t, m.run(dense.out, dense.record), m.run(other.out, other.record), "step %d", step)
		}
	})
}

func TestConvWithChannelsFirst(t *testing.T) {
	const tokens, channels, taps = 5, 8, 4
	onEach(t, func(t *testing.T, m maker) {
		convolve := func(x, weights, state hal.Tensor) []float32 {
			out := m.f32(tokens, channels)
			return m.run(out, func(c *hal.Commands) {
				kernels.CausalConv(c, out, x, weights, kernels.ConvOptions{SiLU: true, State: state, Position: m.integers(1)})
			})
		}
		x, weights, state := m.random(1, tokens, channels), m.random(2, channels, taps), m.random(3, taps-1, channels)
		otherX, otherWeights, otherState := m.transposed(x, 0, 1), m.transposed(weights, 0, 1), m.transposed(state, 0, 1)
		for step := range 2 {
			assert.Equal(t, convolve(x, weights, state), convolve(otherX, otherWeights, otherState), "step %d", step)
		}
	})
}

func TestNormGateOverHeadsInAPanel(t *testing.T) {
	const tokens, heads, width = 3, 2, 32
	onEach(t, func(t *testing.T, m maker) {
		x, want, got := m.random(1, tokens, heads, width), m.f32(tokens, heads, width), m.f32(tokens, heads, width)
		for _, columns := range []int{heads, heads + 1} {
			z := m.random(2, tokens, columns, width).Slice(1, 0, heads)
			apart := m.run(want, func(c *hal.Commands) { kernels.NormGate(c, want, x, z, kernels.NormOptions{}) })
			assert.Equal(t, apart, m.run(got, func(c *hal.Commands) {
				kernels.NormGate(c, z, x, z, kernels.NormOptions{})
				kernels.Copy(c, got, z)
			}))
		}
	})
}
