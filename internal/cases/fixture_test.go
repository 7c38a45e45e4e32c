package cases

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// relay copies its input through scratch memory, with the faults that it has at the time of recording.
type relay struct{ skipsFirstHalf, swapsARow bool }

func (p *relay) build(r *rig) func(*hal.Commands) {
	const rows, width = 64, 1 << 14 // of which Check sees every ninth row
	x := r.normal(hal.F32, 1, rows, width)
	in, out := r.input(x, View{}), r.output(hal.F32, x.shape, View{}, elementwise, x.row)
	return func(cmd *hal.Commands) {
		between := cmd.Scratch(hal.F32, rows, width)
		defer cmd.Recycle(between)
		if !p.skipsFirstHalf {
			kernels.Copy(cmd, between, in)
		}
		if kernels.Copy(cmd, out, between); p.swapsARow {
			kernels.Copy(cmd, out.Slice(0, 1, 2), in.Slice(0, 2, 3))
		}
	}
}

func relayFixture(t *testing.T, faults relay) (f *Fixture, right, faulty Variant) {
	problem := &relay{}
	f, err := NewFixture(t.Context(), newTimer(t).Device, problem)
	require.NoError(t, err)
	t.Cleanup(f.Close)
	right = f.Record(1)
	*problem = faults
	return f, right, f.Record(1)
}

func TestVariantCannotPassOnAnothersScratchMemory(t *testing.T) {
	f, right, lazy := relayFixture(t, relay{skipsFirstHalf: true})
	require.NoError(t, f.Check(right))
	assert.ErrorContains(t, f.Check(lazy), "relative error")
	assert.NoError(t, f.Check(right))
}

func TestAgreeSeesTheRowsThatCheckLeavesOut(t *testing.T) {
	f, right, faulty := relayFixture(t, relay{swapsARow: true})
	require.NoError(t, f.Check(faulty))
	assert.ErrorContains(t, f.Agree(right, faulty), "row 1 of output 0 differs")
	assert.NoError(t, f.Agree(right, right))
}
