package parity

import (
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/kernels"
)

func (d dice) hadamards() []cases.Problem {
	p := cases.Hadamard{
		Width: 32 << d.IntN(8), View: d.view(),
		Form: pick(d, kernels.HadamardPlain, kernels.HadamardPremultiply, kernels.HadamardUndo, kernels.HadamardUndo),
	}
	p.Rows = d.size(8192 / p.Width) // the reference takes width² steps a row
	p.OwnSigns = p.Form != kernels.HadamardPlain && (p.Width > 512 || d.coin())
	p.Gated = p.Form == kernels.HadamardUndo && d.coin()
	p.InPlace = !p.Gated && d.coin()
	return []cases.Problem{p}
}
