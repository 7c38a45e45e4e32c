package main

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/kernels"
)

func TestProgramRuns(t *testing.T) { require.NoError(t, run(t.Context())) }

func TestLayerMatchesPyTorch(t *testing.T) {
	file, err := checkpoint.ParseSafetensors(fixture)
	require.NoError(t, err)
	stored := func(name string) []float32 {
		values, err := read(file, name)
		require.NoError(t, err)
		return values
	}

	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		tolerance := 1e-4
		if len(device.Capabilities().Matrices) > 0 {
			tolerance = 3e-3
		}
		l, err := loadLayer(t.Context(), device, file)
		require.NoError(t, err)
		state, err := kernels.NewScanState(t.Context(), device, l.shape)
		require.NoError(t, err)
		output, err := decode(t.Context(), device, l, state, stored("input"))
		require.NoError(t, err)
		assert.LessOrEqual(t, reference.RelativeError(output, stored("output")), tolerance)

		for name, part := range map[string]hal.Tensor{"state.matrix": state.Matrix, "state.key": state.Key, "state.x": state.X} {
			values, err := hal.Read[float32](t.Context(), part)
			require.NoError(t, err)
			assert.LessOrEqual(t, reference.RelativeError(values, stored(name)), tolerance, name)
		}
		phases, err := hal.Read[uint32](t.Context(), state.Phase)
		require.NoError(t, err)
		for i, angle := range stored("state.angle") {
			assert.InDelta(t, 0, reference.PhaseError(phases[i], float64(angle)), tolerance, "angle %d", i)
		}
	})
}

func TestDiscretizeAtTheExtremes(t *testing.T) {
	values := []float32{-1e5, -100, -45, -17, -5, -0.3, 0, 0.3, 5, 17, 45, 100}
	var pairs []float32
	var wantSteps, wantLogDecays []float64
	for _, dt := range values {
		for _, a := range values {
			rate := 1 + float64(a)
			if a < 0 {
				rate = max(1/(1-float64(a)), 1e-4)
			}
			step := math.Log1p(math.Exp(float64(dt)))
			pairs, wantSteps, wantLogDecays = append(pairs, dt, a), append(wantSteps, step), append(wantLogDecays, -rate*step)
		}
	}

	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		tokens := len(wantSteps)
		cmd := device.Commands()
		defer cmd.Close()
		both, bias := cmd.Scratch(hal.F32, tokens, 2), cmd.Scratch(hal.F32, 1)
		step, logDecay := cmd.Scratch(hal.F32, tokens, 1), cmd.Scratch(hal.F32, tokens, 1)
		steps, logDecays := make([]float32, tokens), make([]float32, tokens)
		hal.Upload(cmd, both, pairs)
		hal.Upload(cmd, bias, []float32{0})
		discretize(cmd, step, logDecay, both.Slice(1, 0, 1), both.Slice(1, 1, 2), bias)
		hal.Download(cmd, steps, step)
		hal.Download(cmd, logDecays, logDecay)
		require.NoError(t, cmd.Run(t.Context()))

		const flushed = 1e-37 // a GPU may take subnormal numbers for zero
		for i := range tokens {
			assert.InDelta(t, wantSteps[i], steps[i], 2e-5*wantSteps[i]+flushed, "dt and a are %v", pairs[2*i:][:2])
			assert.InDelta(t, wantLogDecays[i], logDecays[i], -2e-5*wantLogDecays[i]+flushed, "dt and a are %v", pairs[2*i:][:2])
		}
	})
}
