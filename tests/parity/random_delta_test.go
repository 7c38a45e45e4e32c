package parity

import "github.com/weft/weft/internal/cases"

func (d dice) deltas() []cases.Problem {
	p := cases.Delta{
		Sequences: d.IntN(4), Tokens: d.size(pick(d, 4, 40, 300)), KeyHeads: d.size(3), KeyWidth: 1 + d.size(140), Width: 1 + d.size(150),
		State: d.IntN(4) > 0, Precise: d.IntN(4) == 0, Shared: pick(d, 0, 2.0), View: d.view(), HeadsFirst: d.coin(),
	}
	p.Heads = p.KeyHeads * d.size(3)
	if d.coin() {
		for range max(p.Sequences, 1) {
			p.Positions = append(p.Positions, d.IntN(2))
		}
	}
	if p.State && p.Tokens > 1 && d.coin() {
		first := d.size(p.Tokens - 1)
		p.Pieces = []int{first, p.Tokens - first}
	}
	return []cases.Problem{p}
}
