package chain_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/quant"
)

// swollen returns a stack whose middle block has large activations.
func swollen(swell cases.Swell) cases.Architecture {
	a := cases.DiT(layers(3))
	a.Swell, a.Swell.Block = swell, 1
	return a
}

// guardAt returns the guard that protects a site.
func guardAt(guards chain.Guards, site string) int {
	return map[string]int{"attn-in": guards.Norm, "qkv": guards.QKV, "attn-out": guards.QKV, "mlp-in": guards.Norm, "mlp-mid": guards.MLP}[site]
}

func TestAnOverflowWidensItsGuardAlone(t *testing.T) {
	require.Equal(t, chain.Guards{Norm: 2, QKV: 3, MLP: 8}, chain.DefaultGuards())
	// Without a swell, the peaks are from about 10 to 100.
	plants := []struct {
		name     string
		swell    cases.Swell
		want     chain.Guards
		attempts int
	}{
		{"norm", cases.Swell{Norm: 1 << 17}, chain.Guards{Norm: 5, QKV: 3, MLP: 8}, 2},
		{"qkv", cases.Swell{QKV: 1 << 16}, chain.Guards{Norm: 2, QKV: 6, MLP: 8}, 2},
		{"mlp", cases.Swell{MLP: 1 << 20}, chain.Guards{Norm: 2, QKV: 3, MLP: 11}, 2},
		{"norm twice and qkv", cases.Swell{Norm: 1 << 20, QKV: 1 << 16}, chain.Guards{Norm: 8, QKV: 6, MLP: 8}, 4},
	}
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		for _, plant := range plants {
			t.Run(plant.name, func(t *testing.T) {
				r := newRig(t, device, swollen(plant.swell), chain.Options{})
				x, input := r.stack.Input(1, someTokens)
				want, report := r.check(x, input)
				assert.Equal(t, plant.want, report.Guards)
				assert.Equal(t, plant.attempts, report.Attempts)

				r.chain.Release()
				got, report := r.run(x, input)
				requireSameBits(t, want, got)
				assert.Equal(t, plant.want, report.Guards)
				assert.Equal(t, 1, report.Attempts, "the guards are remembered")
			})
		}
	})
}

func TestGuardsThatAreWideEnoughNeedOneAttempt(t *testing.T) {
	guards := chain.Guards{Norm: 0, QKV: 7, MLP: 0}
	_, report := newRig(t, onCPU(t), swollen(cases.Swell{QKV: 1 << 16}), chain.Options{Guards: &guards}).checkRandom(1, someTokens)
	assert.Equal(t, guards, report.Guards)
	assert.Equal(t, 1, report.Attempts)
}

func TestTheWidestGuardIsTried(t *testing.T) {
	a := cases.DiT(layers(1))
	a.Swell.QKV = 1 << 25 // past 2^12 times f16's range, where steps of 3 end
	_, report := newRig(t, onCPU(t), a, chain.Options{Placement: chain.Streamed}).checkRandom(1, someTokens)
	assert.Equal(t, 14, report.Guards.QKV)
}

func TestAnOverflowThatNoGuardHoldsIsAnError(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		for site, swell := range map[string]cases.Swell{"attn-in": {Norm: 1 << 32}, "qkv": {QKV: 1 << 32}, "mlp-mid": {MLP: 1 << 32}} {
			r := newRig(t, device, swollen(swell), chain.Options{})
			x, input := r.stack.Input(1, someTokens)
			err := r.refuse(chain.ErrNotFinite, x, input)
			assert.ErrorContains(t, err, site)
			assert.ErrorContains(t, err, "block 1")

			input.Skip = []int{1}
			r.check(x, input)
		}
	})
}

func TestAResidualPastF32IsAnError(t *testing.T) {
	r := newRig(t, onCPU(t), cases.MOSS(layers(1)), chain.Options{})
	x, input := r.stack.Input(1, someTokens)
	lastGate := input.Modulation[5*r.chain.Width():]
	copy(lastGate, slices.Repeat([]float32{3e38}, len(lastGate)))
	_ = r.refuse(chain.ErrNotFinite, x, input)
}

func TestPeaksAreThoseOfFloat64(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		r := newRig(t, device, cases.DiT(layers(3)), chain.Options{})
		// Those of an earlier run must be forgotten.
		x, input := r.stack.Input(1, someTokens)
		for _, table := range input.Tables {
			for i := range table {
				table[i] *= 4
			}
		}
		r.run(x, input)

		x, input = r.stack.Input(1, someTokens)
		want := map[string][]float64{}
		rows, pass := r.stack.Pass(x, input)
		pass.Observe = func(site string, _ int, rows [][]float64) {
			want[site] = append(want[site], reference.Amax(0, slices.Concat(rows...)))
		}
		r.stack.Reference.Run(rows, pass)

		_, report := r.run(x, input)
		var sites []string
		for _, peak := range report.Peaks {
			sites = append(sites, peak.Site)
			assert.InEpsilon(t, slices.Max(want[peak.Site]), peak.True, tolerance, peak.Site)
			assert.Equal(t, reference.Argmax(want[peak.Site]), peak.Block, peak.Site)
			assert.Equal(t, peak.True, peak.Stored*float64(int(1)<<guardAt(report.Guards, peak.Site)), peak.Site)
		}
		assert.Equal(t, []string{"attn-in", "qkv", "attn-out", "mlp-in", "mlp-mid"}, sites)
	})
}

func TestSituNeedsNoGuard(t *testing.T) {
	r := newRig(t, onCPU(t), cases.MOSS(layers(2)), chain.Options{Guards: &chain.Guards{MLP: 14}})
	_, report := r.checkRandom(1, someTokens)
	assert.Equal(t, report.Peaks[4].True, report.Peaks[4].Stored)
}

func TestFaintActivationsKeepTheirPrecision(t *testing.T) {
	const faint = 1.0 / (1 << 20)
	for name, swell := range map[string]cases.Swell{
		"norm": {Norm: faint}, "qkv": {QKV: faint}, "mlp": {MLP: faint}, "all": {Norm: faint, QKV: faint, MLP: faint},
	} {
		t.Run(name, func(t *testing.T) {
			eachDesign(t, layers(1), func(t *testing.T, a cases.Architecture) {
				a.Swell, a.Biased, a.Modulation, a.Formats = swell, false, 0, []quant.Format{quant.F32}
				r := newRig(t, onCPU(t), a, chain.Options{})
				_, report := r.checkRandom(1, 5)
				assert.Equal(t, chain.DefaultGuards(), report.Guards)
				_, report = r.checkRandom(1, 5)
				assert.True(t, report.Replayed && report.Attempts == 1, "what was narrowed is remembered")
			})
		})
	}
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		a := cases.DiT(layers(1))
		a.Swell = cases.Swell{QKV: faint, MLP: faint}
		newRig(t, device, a, chain.Options{}).checkRandom(1, someTokens)
	})
}

func TestAWidenedGuardSparesOtherBlocksAndLaterInputs(t *testing.T) {
	a := cases.MOSS(layers(2))
	a.Swell, a.Formats = cases.Swell{Block: 1, QKV: 1.0 / 256}, []quant.Format{quant.F32}
	r := newRig(t, onCPU(t), a, chain.Options{})
	x, input := r.stack.Input(1, 5)
	outlier := input
	outlier.Modulation = slices.Clone(input.Modulation)
	outlier.Modulation[r.chain.Width()] = 3e8
	_, report := r.run(x, outlier)
	require.GreaterOrEqual(t, report.Guards.QKV, 12)
	r.check(x, input)
}

func TestZerosLeaveNoGuardTooNarrow(t *testing.T) {
	r := newRig(t, onCPU(t), cases.Encoder(layers(4)), chain.Options{})
	x, input := r.stack.Input(1, 5)
	zeros := make([]float32, len(x))
	got, _ := r.run(zeros, input)
	assert.Equal(t, zeros, got)
	_, report := r.check(x, input)
	assert.Equal(t, chain.DefaultGuards(), report.Guards)
	assert.Equal(t, 2, report.Attempts)
}

// A lone token's result does not depend on q and k, unless their score is −∞.
func TestAnOverflowOfQOrKIsSeen(t *testing.T) {
	device, a := onCPU(t), cases.DiT(cases.Dimensions{Layers: 1, Width: 32, MLPWidth: 32, Heads: 1, KeyHeads: 1, HeadWidth: 32})
	a.Pairs = 0
	spiked := func(length, at int) hal.Tensor {
		values := make([]float32, length)
		values[at] = 1e6
		spike, err := hal.FromSlice(t.Context(), device, hal.F32, values, length)
		require.NoError(t, err)
		t.Cleanup(func() { spike.Close() })
		return spike
	}
	for name, spoil := range map[string]func(*chain.Attention){
		"q's bias": func(m *chain.Attention) { m.QNorm, m.QKV.Bias = nil, spiked(96, 0) },
		"k's bias": func(m *chain.Attention) { m.KNorm, m.QKV.Bias = nil, spiked(96, 32) },
		"q's norm": func(m *chain.Attention) { m.QNorm.Weight = spiked(32, 0) },
		"k's norm": func(m *chain.Attention) { m.KNorm.Weight = spiked(32, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			for round := range 8 {
				stack := newStack(t, device, a, nil)
				attention := stack.Blocks[0].Mixer.(chain.Attention)
				spoil(&attention)
				stack.Blocks[0].Mixer = attention
				x, input := stack.Input(1, 1)
				for range round {
					x, input = stack.Input(1, 1)
				}
				got := slices.Clone(x)
				if _, err := rigOf(t, device, stack, chain.Options{}).chain.Run(t.Context(), got, input); err != nil {
					require.ErrorIs(t, err, chain.ErrNotFinite)
					require.Contains(t, name, "norm", "a wider guard holds a bias")
					require.ErrorContains(t, err, "QNorm or KNorm")
				} else {
					require.Less(t, cases.ChainError(got, x, stack.Want(x, input)), tolerance)
				}
			}
		})
	}
}
