package kernels_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/paper"
	"github.com/weft/weft/kernels"
)

// The table's relative error says little of a token that is almost certain, whose result is near 0.
func TestLogProbabilityAtItsExtremes(t *testing.T) {
	logits := []float32{
		100, 88, -100,
		100, 88, -100,
		math.MaxFloat32, math.MaxFloat32, -math.MaxFloat32,
		1, 2, 3,
	}
	onEach(t, func(t *testing.T, m maker) {
		out := m.f32(4)
		got := m.run(out, func(c *hal.Commands) {
			kernels.LogProbability(c, out, m.floats(logits, 4, 3), m.integers(0, 2, 1, kernels.NoMaximum))
		})
		assert.InDelta(t, -math.Log1p(math.Exp(-12)), got[0], 1e-6)
		assert.InEpsilon(t, -200, got[1], 1e-6)
		assert.InEpsilon(t, -math.Ln2, got[2], 1e-5)
		assert.True(t, isNaN(got[3]), "a token past the width gives %v", got[3])
	})
}

func TestLogProbabilityRefusesBadArguments(t *testing.T) {
	m := maker{t, paper.Open(paper.WebGPU())}
	score := func(out, logits, tokens hal.Tensor) func(*hal.Commands) {
		return func(c *hal.Commands) { kernels.LogProbability(c, out, logits, tokens) }
	}
	out, logits, tokens := m.f32(2), m.f32(2, 8), m.empty(hal.U32, 2)
	m.assertRefuses(map[string]func(*hal.Commands){
		"LogProbability: logits is f16[2 8]":          score(out, m.f16(2, 8), tokens),
		"logits is f32[8], and must be [rows, width]": score(out, m.f32(8), tokens),
		"tokens is f32[2]":                            score(out, logits, m.f32(2)),
		"tokens has shape [3], and must have [2]":     score(out, logits, m.empty(hal.U32, 3)),
		"out has shape [2 1], and must have [2]":      score(m.f32(2, 1), logits, tokens),
		"out overlaps logits":                         score(logits.Slice(1, 0, 1).Reshape(2), logits, tokens),
		"out overlaps tokens":                         score(tokens.View(hal.F32, 0, []int{2}, nil), logits, tokens),
	})
}
