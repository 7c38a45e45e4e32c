package chain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/testdevice"
)

func labelsOf(timings []hal.Timing) (labels []string) {
	for _, timing := range timings {
		labels = append(labels, timing.Label)
	}
	return labels
}

func TestProfileTimesEachOperationAndChangesNothing(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		for activation, r := range map[string]rig{
			"swiglu": newRig(t, device, cases.DiT(layers(3)), chain.Options{}),
			"situ":   newRig(t, device, cases.MOSS(layers(3)), chain.Options{Placement: chain.Streamed}),
		} {
			x, input := r.stack.Input(1, someTokens)
			input.Skip = []int{1}
			want, report := r.run(x, input)
			assert.Empty(t, report.Spans)
			assert.Positive(t, report.Compute)
			assert.GreaterOrEqual(t, report.Total, report.Compute)

			input.Profile = true
			got, report := r.run(x, input)
			requireSameBits(t, want, got)
			assert.Equal(t, []string{"norm", "amax", "matmul", "rotate", "attention", activation}, labelsOf(report.Timings()))

			matmuls, block, total := map[int]int{}, 0, time.Duration(0)
			for _, span := range report.Spans {
				require.GreaterOrEqual(t, span.Block, block)
				assert.Positive(t, span.Commands)
				if block, total = span.Block, total+span.Duration; span.Label == "matmul" {
					matmuls[block]++
				}
			}
			assert.Equal(t, map[int]int{0: 4, 2: 4}, matmuls)
			assert.Positive(t, total)
		}
	})
}

func TestTimingsAddUpTheSpans(t *testing.T) {
	report := chain.Report{Spans: []chain.Span{
		{Label: "norm", Commands: 1, Duration: 2},
		{Label: "matmul", Commands: 2, Duration: 30},
		{Label: "norm", Block: 1, Commands: 4, Duration: 5},
	}}
	assert.Equal(t, []hal.Timing{{Label: "norm", Commands: 5, Duration: 7}, {Label: "matmul", Commands: 2, Duration: 30}}, report.Timings())
}

func TestProgressCountsEachSubmission(t *testing.T) {
	for _, options := range []chain.Options{{}, {SubmissionWork: 3e5}, {SubmissionWork: 3e5, Placement: chain.Streamed}} {
		r := newRig(t, onCPU(t), cases.DiT(layers(3)), options)
		x, input := r.stack.Input(1, someTokens)
		for _, input.Profile = range []bool{false, true} {
			var dones, totals []int
			input.Progress = func(done, total int) { dones, totals = append(dones, done), append(totals, total) }
			_, report := r.run(x, input)
			require.GreaterOrEqual(t, len(dones), report.Submissions)
			assert.IsIncreasing(t, dones)
			assert.Equal(t, report.Submissions, dones[len(dones)-1])
			assert.Subset(t, []int{report.Submissions}, totals)
		}
	}
}
