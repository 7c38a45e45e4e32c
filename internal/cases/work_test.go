package cases

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/paper"
)

// workOf returns that of a benchmark, without making its data.
func workOf(t *testing.T, name string) Work {
	i := slices.IndexFunc(BenchmarkTrials, func(trial Trial) bool { return trial.Name == name })
	require.GreaterOrEqual(t, i, 0, name)
	if subject, ok := BenchmarkTrials[i].Subject.(interface{ work() Work }); ok {
		return subject.work()
	}
	device, problem := paper.Open(paper.H100()), BenchmarkTrials[i].Subject.(Kernel).Problem
	defer device.Close()
	r := newRig(t.Context(), device)
	defer r.close()
	r.dry = true
	problem.build(r)
	require.NoError(t, r.err)
	return r.work(problem)
}

// The microseconds were worked out apart from this code, from the shapes and an H100's ceilings.
func TestFloors(t *testing.T) {
	h100 := Ceilings{Bytes: 2927e9, F32: 51e12, Matrix: 587e12}
	floorOf := func(ceilings Ceilings, name string) float64 {
		floor, _ := ceilings.Floor(workOf(t, name))
		return float64(floor) / float64(time.Microsecond)
	}
	for name, want := range map[string]float64{
		"matmul_affine4_m1": 11.3, "matmul_affine4_m64": 12.9, "matmul_affine4_m4096": 819, "matmul_q4tp_m1": 10.5, "matmul_q8_2f_m1": 20.1,
		"attention_full": 468, "attention_causal": 234, "attention_d64": 59, "attention_decode": 11.5,
		"norm_gate": 138, "fwht_256": 92, "mimo_scan": 168, "gated_delta": 147, "chain_dit_block": 6200,
		"qwen3_0.6b_prompt512": 820, "qwen3_0.6b_decode": 115, "qwen3_4b_prompt512": 6470, "qwen3_4b_decode": 773,
	} {
		assert.InEpsilon(t, want, floorOf(h100, name), 0.01, name)
	}
	h100.Matrix = 0
	assert.InEpsilon(t, 9430, floorOf(h100, "matmul_affine4_m4096"), 0.01, "without matrix units")
}

// A term in the square of the length would grow a hundredfold, and soon pass the tensors themselves.
func TestScratchGrowsAtMostLinearly(t *testing.T) {
	for _, described := range paper.All() {
		caps := described.Capabilities
		caps.Limits.MemoryBytes, caps.Limits.BufferBytes, caps.Limits.BindingBytes = 0, 1<<40, 1<<32-256
		device := paper.Open(caps)
		defer device.Close()
		for _, g := range Growths {
			usual, err := Scratch(device, g.Usual)
			require.NoError(t, err)
			long, err := Scratch(device, g.Long)
			require.NoError(t, err)
			assert.LessOrEqual(t, long, Lengthening*usual, "%s on %s", g.Name, described.Name)
		}
	}
}
