package parity

import (
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/kernels"
)

func (d dice) scans() []cases.Problem {
	p := cases.Scan{
		Batch: d.size(3), Tokens: pick(d, 1, d.size(40), d.size(700)), Groups: d.size(2),
		P: pick(d, d.size(150), 16*d.size(8)), N: pick(d, d.size(150), 16*d.size(8)), Rank: d.size(kernels.MaxScanRank),
		Gate: d.coin(), Skip: d.coin(), PerRank: d.IntN(4) == 0, HeadAngles: d.coin(), State: d.coin(), Precise: d.IntN(4) == 0,
		Convention: pick(d, kernels.AdjacentPairs, kernels.OfficialMamba), View: d.view(), HeadsFirst: d.coin(),
	}
	p.Heads = p.Groups * d.size(3)
	p.Angles = pick(d, p.N/2, d.IntN(p.N/2+1))
	// The norm of a few numbers near zero magnifies their rounding without bound.
	p.Norm = d.coin() && p.P >= 8
	if d.IntN(3) == 0 {
		p.Batch = 1
		left := p.Tokens
		for range d.size(5) {
			length := d.IntN(left + 1)
			p.Lengths, left = append(p.Lengths, length), left-length
		}
		p.Lengths = append(p.Lengths, left)
	}
	return []cases.Problem{p}
}
