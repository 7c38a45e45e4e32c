package parity

import "github.com/weft/weft/internal/cases"

func (d dice) normGates() []cases.Problem {
	p := cases.NormGate{Rows: d.size(50), Width: d.size(pick(d, 300, 12000)), Weighted: d.coin(), View: d.view()}
	switch d.IntN(4) {
	case 0:
		p.OverX = true
	case 1:
		p.OverZ = true
	default:
		p.Out = d.float()
	}
	return []cases.Problem{p}
}
