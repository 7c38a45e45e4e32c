package parity

import "github.com/weft/weft/internal/cases"

func (d dice) convs() []cases.Problem {
	p := cases.Conv{
		Sequences: d.IntN(4), Tokens: d.size(pick(d, 4, 150)), Channels: d.size(700), Taps: 1 + d.IntN(8),
		Bias: d.coin(), SiLU: d.coin(), TokensFirst: d.coin(), View: d.view(),
	}
	p.State = p.Taps > 1 && d.IntN(4) > 0
	if d.coin() {
		for range max(p.Sequences, 1) {
			p.Positions = append(p.Positions, d.IntN(2))
		}
	}
	if p.State && p.Tokens > 1 && d.coin() {
		p.Cuts = []int{d.size(p.Tokens - 1)}
	}
	return []cases.Problem{p}
}
