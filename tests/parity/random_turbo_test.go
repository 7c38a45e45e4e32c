package parity

import "github.com/weft/weft/internal/cases"

func (d dice) turbos() []cases.Problem {
	attention := d.attention()
	attention.Bits, attention.Width, attention.Q, attention.Out = pick(d, 4, 8), 32<<(d.size(5)-1), 0, 0
	attention.Gated = d.coin()
	// The reference takes width² steps a row.
	attention.Queries = min(attention.Queries, 1024/attention.Width+4)

	width := 32 << d.IntN(5)
	appending := cases.Rotate{
		Bits: pick(d, 4, 8), Sequences: 2, Tokens: d.size(4096 / width), Cache: d.size(30), Positions: []int{d.IntN(9), d.IntN(30)},
		Heads: d.size(3), Width: width, Pairs: d.IntN(width/2 + 1), Norm: d.coin(), Weighted: d.coin(), X: d.float(), View: d.view(),
	}
	return []cases.Problem{attention, appending}
}
