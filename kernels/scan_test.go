package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/kernels"
)

var smallScan = kernels.ScanShape{Sequences: 2, Heads: 3, HeadWidth: 16, StateWidth: 16, Angles: 4, Rank: 2}

// scanOf returns a scan with every option but a state. tensor makes each argument.
func scanOf(shape kernels.ScanShape, tokens int, tensor func(name string, shape ...int) hal.Tensor) cases.ScanCall {
	batch, heads, rank, p, n := shape.Sequences, shape.Heads, shape.Rank, shape.HeadWidth, shape.StateWidth
	return cases.ScanCall{
		Y: tensor("y", batch, tokens, heads, p),
		Inputs: kernels.ScanInputs{
			C: tensor("C", batch, tokens, rank, 1, n), B: tensor("B", batch, tokens, rank, 1, n),
			X: tensor("X", batch, tokens, heads, p), Z: tensor("Z", batch, tokens, heads, p),
			LogDecay: tensor("LogDecay", batch, tokens, heads), Step: tensor("Step", batch, tokens, heads),
			Trap: tensor("Trap", batch, tokens, heads), Angle: tensor("Angle", batch, tokens, shape.Angles),
		},
		Weights: kernels.ScanWeights{
			CBias: tensor("CBias", heads, rank, n), BBias: tensor("BBias", heads, rank, n),
			MixX: tensor("MixX", heads, rank, p), MixZ: tensor("MixZ", heads, rank, p), MixOut: tensor("MixOut", heads, rank, p),
			Skip: tensor("Skip", heads), Norm: tensor("Norm", heads, p),
		},
		Options: kernels.ScanOptions{Epsilon: 1e-5},
	}
}

// scan returns a scan from a fresh state, whose random data is the same on every device.
func (m maker) scan(shape kernels.ScanShape, tokens int) cases.ScanCall {
	random := rand.New(rand.NewPCG(3, 5))
	call := scanOf(shape, tokens, func(name string, shape ...int) hal.Tensor {
		tensor := m.f32(shape...)
		values := make([]float32, tensor.Len())
		for i := range values {
			switch name {
			case "LogDecay":
				values[i] = -0.02 * random.Float32()
			case "Step":
				values[i] = random.Float32()
			default:
				values[i] = float32(random.NormFloat64())
			}
		}
		require.NoError(m.t, hal.Write(m.t.Context(), tensor, values))
		return tensor
	})
	call.Options.State = m.scanState(shape)
	return call
}

func (m maker) scanState(shape kernels.ScanShape) kernels.ScanState {
	state, err := kernels.NewScanState(m.t.Context(), m.device, shape)
	require.NoError(m.t, err)
	m.t.Cleanup(func() { state.Close() })
	return state
}

func elementsOf[T hal.Element](t *testing.T, tensor hal.Tensor) []T {
	values, err := hal.Read[T](t.Context(), tensor)
	require.NoError(t, err)
	return values
}

// savedState is the bytes of each part of a state.
type savedState [4][]byte

func partsOf(state kernels.ScanState) [4]hal.Tensor {
	return [...]hal.Tensor{state.Phase, state.Matrix, state.Key, state.X}
}

func saveState(t *testing.T, state kernels.ScanState) (saved savedState) {
	for i, part := range partsOf(state) {
		saved[i] = elementsOf[byte](t, part)
	}
	return saved
}

func (saved savedState) restore(t *testing.T, state kernels.ScanState) {
	for i, part := range partsOf(state) {
		require.NoError(t, hal.Write(t.Context(), part, saved[i]))
	}
}

// assertSameEnd compares the outputs and the states of two scans that ran in f32.
func assertSameEnd(t *testing.T, got, want cases.ScanCall) {
	t.Helper()
	const tolerance = 1e-4
	gotState, wantState := got.Options.State, want.Options.State
	for name, pair := range map[string][2]hal.Tensor{
		"y": {got.Y, want.Y}, "Matrix": {gotState.Matrix, wantState.Matrix}, "Key": {gotState.Key, wantState.Key}, "X": {gotState.X, wantState.X},
	} {
		assert.LessOrEqual(t, reference.RelativeError(elementsOf[float32](t, pair[0]), elementsOf[float32](t, pair[1])), tolerance, name)
	}
	wantPhases := elementsOf[uint32](t, wantState.Phase)
	for i, phase := range elementsOf[uint32](t, gotState.Phase) {
		assert.LessOrEqual(t, reference.PhaseError(phase, float64(wantPhases[i])*reference.RadiansPerPhase), tolerance, "Phase")
	}
}

func TestScanResumesOnAnotherBackend(t *testing.T) {
	const tokens, cut = 100, 41
	start := func(t *testing.T, backend string) (maker, cases.ScanCall) {
		m := maker{t, testdevice.Shared(t, backend)}
		call := m.scan(smallScan, tokens)
		call.Options.Precise = true
		return m, call
	}
	for _, backend := range testdevice.Backends() {
		for _, way := range [][2]string{{backend, "cpu"}, {"cpu", backend}} {
			t.Run(way[0]+" to "+way[1], func(t *testing.T) {
				first, begun := start(t, way[0])
				first.run(begun.Y, begun.Slice(1, 0, cut).Record)
				second, resumed := start(t, way[1])
				saveState(t, begun.Options.State).restore(t, resumed.Options.State)
				second.run(resumed.Y, resumed.Slice(1, cut, tokens).Record)

				third, whole := start(t, backend)
				third.run(whole.Y, whole.Record)
				assertSameEnd(t, resumed.Slice(1, cut, tokens), whole.Slice(1, cut, tokens))
			})
		}
	}
}

func TestScanReplaysOneRecordedStep(t *testing.T) {
	const tokens = 40
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		m := maker{t, device}
		whole, step := m.scan(smallScan, tokens), m.scan(smallScan, 1)
		whole.Options.Precise, step.Weights = true, whole.Weights
		m.run(whole.Y, whole.Record)

		replayed := device.Commands()
		defer replayed.Close()
		step.Record(replayed)
		for token := range tokens {
			from, to := whole.Slice(1, token, token+1).Inputs, step.Inputs
			m.run(to.X, func(cmd *hal.Commands) {
				for _, pair := range [][2]hal.Tensor{
					{to.C, from.C}, {to.B, from.B}, {to.X, from.X}, {to.Z, from.Z},
					{to.LogDecay, from.LogDecay}, {to.Step, from.Step}, {to.Trap, from.Trap}, {to.Angle, from.Angle},
				} {
					kernels.Copy(cmd, pair[0], pair[1])
				}
			})
			require.NoError(t, replayed.Run(t.Context()))
		}
		assertSameEnd(t, step, whole.Slice(1, tokens-1, tokens))
	})
}

// The second run finds in its scratch memory what the first left there.
func TestScanGivesTheSameBitsAgain(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		for _, tokens := range []int{1, 300} {
			call := maker{t, device}.scan(smallScan, tokens)
			cmd := device.Commands()
			defer cmd.Close()
			call.Record(cmd)

			fresh := saveState(t, call.Options.State)
			run := func() ([]byte, savedState) {
				fresh.restore(t, call.Options.State)
				require.NoError(t, cmd.Run(t.Context()))
				return elementsOf[byte](t, call.Y), saveState(t, call.Options.State)
			}
			y, state := run()
			againY, againState := run()
			assert.True(t, slices.Equal(y, againY), "y of %d tokens", tokens)
			assert.True(t, assert.ObjectsAreEqual(state, againState), "the state after %d tokens", tokens)
		}
	})
}

func TestScanLeavesOtherSequencesAlone(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		m := maker{t, device}
		call := m.scan(smallScan, 40)
		m.run(call.Y, call.Record)
		state := call.Options.State
		kept := saveState(t, state.Slice(0, 1))

		fork := call.Slice(0, 1, 2)
		fork.Options.State = state.Slice(1, 2)
		m.run(call.Y, func(cmd *hal.Commands) { kernels.CopyScanState(cmd, fork.Options.State, state.Slice(0, 1)) })
		assert.Equal(t, kept, saveState(t, fork.Options.State))
		m.run(call.Y, fork.Record)
		assert.NotEqual(t, kept, saveState(t, fork.Options.State))
		assert.Equal(t, kept, saveState(t, state.Slice(0, 1)))
	})
}

func countNaNs(t *testing.T, tensor hal.Tensor) (count int) {
	for _, value := range elementsOf[float32](t, tensor) {
		if math.IsNaN(float64(value)) {
			count++
		}
	}
	return count
}

// A Phase is an integer, which has no NaN to take on.
func TestScanOfABadAngleIsNaN(t *testing.T) {
	type spoiled struct {
		angle      float64
		convention kernels.ScanConvention
	}
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		for _, bad := range []spoiled{
			{math.NaN(), kernels.AdjacentPairs}, {math.Inf(-1), kernels.AdjacentPairs}, {math.NaN(), kernels.OfficialMamba},
		} {
			for _, tokens := range []int{1, 70} {
				t.Run(fmt.Sprintf("%+v in %d tokens", bad, tokens), func(t *testing.T) {
					m, at := maker{t, device}, tokens/2
					call := m.scan(smallScan, tokens)
					call.Options.Convention = bad.convention
					angle := call.Slice(0, 0, 1).Slice(1, at, at+1).Inputs.Angle.Slice(2, 1, 2)
					require.NoError(t, hal.Write(t.Context(), angle, []float32{float32(bad.angle)}))
					spoilt, later := call.Y.Slice(0, 0, 1), call.Y.Slice(0, 0, 1).Slice(1, at, tokens)

					m.run(call.Y, call.Record)
					assert.Equal(t, later.Len(), countNaNs(t, later), "from that token on")
					assert.Zero(t, countNaNs(t, call.Y.Slice(0, 1, 2)), "in the other sequence")

					require.NoError(t, hal.Write(t.Context(), angle, []float32{1}))
					m.run(call.Y, call.Record)
					assert.Equal(t, spoilt.Len(), countNaNs(t, spoilt), "in the next call")
				})
			}
		}
	})
}
