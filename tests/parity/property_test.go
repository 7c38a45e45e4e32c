package parity

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/quant"
)

type dice struct{ *rand.Rand }

// size favours small numbers, where the edges are.
func (d dice) size(most int) int { return 1 + d.IntN(1+d.IntN(most)) }

func (d dice) coin() bool { return d.IntN(2) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) float() hal.DType { return pick(d, hal.F32, hal.F32, hal.F16) }

func (d dice) view() cases.View {
	return pick(d, cases.View{}, cases.View{Offset: 8 * d.IntN(9), Gap: 8 * d.IntN(3)}, cases.View{Offset: d.IntN(9), Gap: d.IntN(9), Step: d.size(2)})
}

func (d dice) matrix() cases.Matrix {
	if d.coin() {
		return cases.Matrix{N: d.size(400), K: d.size(700), Format: pick(d, quant.F32, quant.F16, quant.BF16)}
	}
	return cases.Matrix{N: pick(d, d.size(400), 64*d.size(6)), K: 64 * d.size(24), Scales: pick(d, quant.BF16, quant.BF16, quant.F16, quant.F32)}
}

func (d dice) attention() cases.Attention {
	p := cases.Attention{
		Sequences: d.size(3), Queries: pick(d, d.size(4), d.size(200)), Keys: d.size(400), KeyHeads: d.size(3),
		Width: pick(d, d.size(64), 16*d.size(16)), Causal: d.coin(), Q: d.float(), Out: d.float(), View: d.view(),
	}
	p.Heads = p.KeyHeads * d.size(6)
	if p.Keys >= p.Queries && d.coin() {
		for range p.Sequences {
			p.Positions = append(p.Positions, d.IntN(p.Keys-p.Queries+1))
		}
	}
	return p
}

func (d dice) problems() []cases.Problem {
	width := 1 + d.size(300)
	return slices.Concat(d.weightFormats(), d.rowOps(), d.normGates(), d.hadamards(), d.scans(),
		d.turbos(), d.convs(), d.deltas(), d.logProbabilities(), []cases.Problem{
			cases.MatMul{M: pick(d, 1, d.size(16), d.size(300)), Matrix: d.matrix(), X: d.float(), Y: d.float(), Bias: d.coin(), View: d.view()},
			d.attention(),
			cases.Embed{Tokens: d.size(50), Matrix: d.matrix(), View: d.view()},
			cases.Norm{Rows: d.size(50), Width: d.size(5000), Residual: d.coin(), Weighted: d.coin(), Out: d.float(), View: d.view()},
			cases.Rotate{Tokens: d.size(20), Heads: d.size(9), Width: width, Pairs: d.size(width / 2), Norm: d.coin(), X: d.float(), Out: d.float(), View: d.view()},
			cases.SwiGLU{Rows: d.size(50), Width: d.size(900), In: d.float(), Out: d.float(), View: d.view()},
			cases.Argmax{Rows: d.size(9), Width: d.size(30000), View: d.view()},
		})
}

// Each round builds new pipelines, which is slow on a software GPU. WEFT_TEST_ROUNDS asks for more.
func TestRandomShapes(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		testdevice.SkipIfHurried(t, device)
		rounds, err := strconv.Atoi(os.Getenv("WEFT_TEST_ROUNDS"))
		if err != nil && device.Capabilities().Go {
			rounds = 40
		} else if err != nil && testing.Short() {
			rounds = 1
		} else if err != nil {
			rounds = 4
		}
		d := dice{rand.New(rand.NewPCG(7, 11))}
		var table []cases.Case
		for range rounds {
			for _, problem := range d.problems() {
				table = append(table, cases.Case{Name: fmt.Sprintf("%T%+v", problem, problem), Problem: problem})
			}
		}
		runTable(t, device, table)
	})
}
