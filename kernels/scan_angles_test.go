package kernels_test

import (
	"fmt"
	"math"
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

// turningScan is a scan of two heads whose angles are known in float64. The first head's steps are random, and so
// are the first two rates. The rest are constant, so that the rounding of each token's turn adds up.
type turningScan struct {
	cases.ScanCall
	steps, rates []float32
}

var (
	constantRates = []float32{1e-3, 0.1, -0.7, 1.3, -2.9, 45}
	turningShape  = kernels.ScanShape{Sequences: 1, Heads: 2, HeadWidth: 1, StateWidth: 16, Angles: 8, Rank: 1}
)

func (m maker) turningScan(tokens int, convention kernels.ScanConvention) turningScan {
	s := turningScan{ScanCall: m.scan(turningShape, tokens)}
	s.Options.Convention, s.Options.Precise = convention, true // matrix units have no part in the angles, and are slow to emulate
	s.steps, s.rates = elementsOf[float32](m.t, s.Inputs.Step), elementsOf[float32](m.t, s.Inputs.Angle)
	for token := range tokens {
		s.steps[2*token+1] = 0.9
		copy(s.rates[token*turningShape.Angles+2:], constantRates)
	}
	require.NoError(m.t, hal.Write(m.t.Context(), s.Inputs.Step, s.steps))
	require.NoError(m.t, hal.Write(m.t.Context(), s.Inputs.Angle, s.rates))
	return s
}

// check runs the scan in pieces from a fresh state, and compares its last angles with float64.
func (s turningScan) check(m maker, tolerance float64, pieces ...int) {
	s.Options.State = m.scanState(turningShape)
	tokens := 0
	m.run(s.Y, func(cmd *hal.Commands) {
		for _, length := range pieces {
			s.Slice(1, tokens, tokens+length).Record(cmd)
			tokens += length
		}
	})
	for i, phase := range elementsOf[uint32](m.t, s.Options.State.Phase) {
		head, pair, angle := i/turningShape.Angles, i%turningShape.Angles, 0.0
		for token := range tokens {
			rate := float64(s.rates[token*turningShape.Angles+pair])
			if s.Options.Convention == kernels.OfficialMamba {
				rate = math.Pi * math.Tanh(rate)
			}
			angle += rate * float64(s.steps[2*token+head])
		}
		assert.LessOrEqual(m.t, reference.PhaseError(phase, angle), tolerance,
			"head %d, pair %d (last rate %v), in %d pieces", head, pair, s.rates[(tokens-1)*turningShape.Angles+pair], len(pieces))
	}
}

func TestScanAnglesDoNotDrift(t *testing.T) {
	const tokens, tolerance = 100_000, 1e-3
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		for _, convention := range []kernels.ScanConvention{kernels.AdjacentPairs, kernels.OfficialMamba} {
			t.Run(fmt.Sprint("convention ", convention), func(t *testing.T) {
				m := maker{t, device}
				s := m.turningScan(tokens, convention)
				s.check(m, tolerance, tokens)
				s.check(m, tolerance, 1, 33_333, 1, 999, 65_666)
				// Single steps take too long for all the tokens, so a share of them gets its share of the tolerance.
				s.check(m, tolerance/500, slices.Repeat([]int{1}, tokens/500)...)
			})
		}
	})
}
