package weights_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/hostmem"
	"github.com/weft/weft/internal/paper"
	"github.com/weft/weft/internal/weights"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

// Planned weights read a mapped file for as long as they live, and somebody may overwrite it meanwhile.
func TestAFileThatIsCutShortIsAnError(t *testing.T) {
	r := newRig(t, "cpu", likeAGPU)
	for _, m := range []quant.Matrix{
		noise(t, quant.Q4TiledP, 512, 4096), noise(t, quant.Affine4, 512, 4096),
		noise(t, quant.BF16, 512, 1001), noise(t, quant.Q8Row, 3, 64),
	} {
		source := r.inFile(m)[0]
		pages, start, err := hostmem.MapFile(source.File, source.Offset, m.Bytes())
		require.NoError(t, err)
		source.Matrix, err = quant.Unpack(m.Format, pages[start:][:m.Bytes()], m.Rows, m.Cols)
		require.NoError(t, err)
		planned := r.plan(source)
		require.NoError(t, source.File.Truncate(0))

		assert.ErrorContains(t, planned.Load(t.Context()), "cut short", m.Format)
		slot := r.slot([]*weights.Matrix{planned})
		assert.ErrorContains(t, slot.Fill(t.Context(), 0, nil), "cut short", m.Format)
		slot.Close()
		assert.Zero(t, r.used())
		for _, format := range []quant.Format{quant.F16, quant.Q8TwoField} {
			_, err = kernels.NewWeightsAs(t.Context(), r.device, format, source.Matrix)
			assert.ErrorContains(t, err, "cut short", "%v as %v", m.Format, format)
		}
		if m.Format != quant.Q8Row { // whose range needs no check
			_, err = kernels.PlanWeights(t.Context(), paper.Open(paper.H100()), kernels.Source{Matrix: source.Matrix})
			assert.ErrorIs(t, err, hal.ErrInvalid, m.Format)
		}
		require.NoError(t, hostmem.Unmap(pages))
	}
}
