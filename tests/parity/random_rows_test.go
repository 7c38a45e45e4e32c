package parity

import "github.com/weft/weft/internal/cases"

func (d dice) rowOps() []cases.Problem {
	return []cases.Problem{
		d.rowOp(),
		d.qkv(),
		d.prefixAttention(),
		cases.SwiGLU{
			Rows: d.size(50), Width: d.size(900), Situ: d.coin(), Planes: d.coin(), GateSecond: d.coin(), Biased: d.coin(),
			Size: pick(d, 0.1, 2, 30), In: d.float(), Out: d.float(), View: d.view(),
		},
		cases.Amax{Shape: []int{d.size(4), d.size(40), pick(d, d.size(900), 8*d.size(90))}, X: d.float(), View: d.view()},
	}
}

func (d dice) rowOp() cases.RowOp {
	modulation := func() cases.Modulation {
		return pick(d, cases.Unmodulated, cases.SharedVector, cases.SharedVector+cases.Modulation(d.size(5)))
	}
	p := cases.RowOp{Rows: d.size(50), Width: d.size(5000), StrayIndices: d.coin(), Out: d.float(), View: d.view()}
	p.SkipAdd = d.IntN(4) == 0
	p.SkipNorm = !p.SkipAdd && d.IntN(4) == 0
	if !p.SkipAdd {
		p.Bias, p.LayerScale, p.Gate = d.coin(), d.coin(), modulation()
	}
	if !p.SkipNorm {
		p.Weighted, p.Scale, p.Shift, p.Factor = d.coin(), modulation(), modulation(), pick[float32](d, 0, 0.25)
	}
	return p
}

func (d dice) qkv() cases.QKV {
	p := cases.QKV{
		Sequences: d.size(3), Tokens: d.size(20), Heads: d.size(9), KeyHeads: pick(d, 0, d.size(4)), Width: 1 + d.size(300),
		Biased: d.coin(), Norm: d.coin(), Weighted: d.coin(), Guard: pick[float32](d, 0, 0.125), Type: d.float(), View: d.view(),
	}
	p.Pairs = d.IntN(p.Width/2 + 1)
	if d.coin() {
		for range p.Sequences {
			p.Positions = append(p.Positions, d.IntN(30))
		}
	}
	return p
}

func (d dice) prefixAttention() cases.Attention {
	p := d.attention()
	p.Prefix, p.Shared, p.OutputScale = pick(d, 0, d.size(200), d.size(200)), d.coin(), pick[float32](d, 0, 8)
	if p.Prefix == 0 || d.coin() {
		for range d.size(p.Sequences * p.Queries) {
			p.Visible = append(p.Visible, pick(d, 0, d.size(p.Prefix+p.Keys), d.IntN(p.Prefix+p.Keys+9)))
		}
	}
	return p
}
