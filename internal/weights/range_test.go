package weights_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/cast"
	"github.com/weft/weft/internal/half"
	"github.com/weft/weft/internal/hostmem"
	"github.com/weft/weft/internal/paper"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

func TestTheRangeIsJudgedOverAllPieces(t *testing.T) {
	const cols, perPiece = 1001, hostmem.PieceBytes / 2
	const rows = 2*perPiece/cols + 1
	r := rig{TB: t, device: paper.Open(paper.H100())}
	fits := func(values []uint16) bool {
		return r.plan(kernels.Source{Matrix: quant.Matrix{Format: quant.BF16, Rows: rows, Cols: cols, Data: cast.Bytes(values)}}).Parts()[0].FitsF16
	}

	usual, tiny := half.F32ToBF16(-0.02), half.F32ToBF16(1e-7)
	values := slices.Repeat([]uint16{usual}, rows*cols)
	assert.True(t, fits(values))
	for _, at := range []int{0, 3, 4, 511, 512, perPiece, len(values) - 1} {
		values[at] = half.F32ToBF16(-65536)
		assert.False(t, fits(values), "an overflow at %d", at)
		values[at] = usual
	}

	// Underflow takes 2^-25 from each weight at most. That is within rounding if one weight in 16 is 2^-12 or more.
	for share, want := range map[int]bool{15: true, 17: false} {
		for i := range values {
			if values[i] = tiny; i >= len(values)-len(values)/share {
				values[i] = usual
			}
		}
		assert.Equal(t, want, fits(values), "one in %d", share)
	}
}
