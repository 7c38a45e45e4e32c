package parity

import (
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/quant"
)

func (d dice) quantisedMatrix() cases.Matrix {
	m := cases.Matrix{N: d.size(300), Format: pick(d, quant.Affine4, quant.Affine8, quant.Q4TiledP, quant.Q8Row, quant.Q8TwoField)}
	switch m.Format {
	case quant.Affine4, quant.Affine8:
		m.Group, m.Scales = pick(d, 32, 64, 128), pick(d, quant.BF16, quant.F16, quant.F32)
		m.K = m.Group * d.size(16)
	case quant.Q4TiledP:
		m.K = 32 * d.size(48)
	default:
		m.K = d.size(1500)
	}
	return m
}

func (d dice) fusedMatMul() cases.MatMul {
	p := cases.MatMul{M: pick(d, 1, 1, 1, 3), Matrix: d.quantisedMatrix(), Bias: d.coin(), View: d.view()}
	p.Steps = cases.MatMulSteps{Norm: d.coin(), NormWeight: d.coin(), SwiGLU: p.N%2 == 0, Accumulate: d.coin()}
	return p
}

func (d dice) weightFormats() []cases.Problem {
	return []cases.Problem{
		cases.MatMul{M: pick(d, 1, d.size(16), d.size(200)), Matrix: d.quantisedMatrix(), X: d.float(), Y: d.float(), Bias: d.coin(), View: d.view()},
		cases.Embed{Tokens: d.size(50), Matrix: d.quantisedMatrix(), View: d.view()},
		d.fusedMatMul(),
	}
}
