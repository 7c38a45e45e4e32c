package cases

import (
	"cmp"
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// QKV is kernels.RotateQKV on one panel, whose biases are laid out like one of its tokens. The zero type means F32.
type QKV struct {
	Sequences            int // 0 means 1
	Tokens, Heads, Width int
	// With KeyHeads, a token is all its queries, then its keys, then its values. Without, it is [Heads, 3, Width].
	KeyHeads       int
	Pairs          int
	Biased         bool
	Norm, Weighted bool
	Guard          float32 // the factor that the panel is stored with; 0 means 1
	Positions      []int
	Type           hal.DType
	View           View
}

func (p QKV) panelHeads() int { return p.Heads + 2*cmp.Or(p.KeyHeads, p.Heads) }

// part returns 0, 1 or 2 for a head of the panel that belongs to q, k or v.
func (p QKV) part(head int) int {
	switch {
	case p.KeyHeads == 0:
		return head % 3
	case head < p.Heads:
		return 0
	}
	return 1 + (head-p.Heads)/p.KeyHeads
}

// split returns the q, k and v of [..., panelHeads, Width].
func (p QKV) split(t hal.Tensor) (q, k, v hal.Tensor) {
	if p.KeyHeads > 0 {
		firstValue := p.Heads + p.KeyHeads
		return t.Slice(-2, 0, p.Heads), t.Slice(-2, p.Heads, firstValue), t.Slice(-2, firstValue, p.panelHeads())
	}
	leading := t.Shape()[:max(t.Rank()-2, 0)]
	third := func(i int) hal.Tensor {
		return t.Reshape(append(leading, p.Heads, 3, p.Width)...).Slice(-2, i, i+1).Reshape(append(leading, p.Heads, p.Width)...)
	}
	return third(0), third(1), third(2)
}

func (p QKV) build(r *rig) func(*hal.Commands) {
	heads, guard := p.panelHeads(), float64(cmp.Or(p.Guard, 1))
	panel := r.normal(p.Type, guard, cmp.Or(p.Sequences, 1), p.Tokens, heads, p.Width)
	options := kernels.QKVOptions{
		BiasScale: p.Guard, Table: r.rotationTable(p.Tokens, p.Pairs, p.Positions, p.View), Position: r.integers(p.Positions, p.View),
	}
	var bias array
	if p.Biased {
		bias = r.normal(hal.F32, 1, heads, p.Width)
		options.QBias, options.KBias, options.VBias = p.split(r.input(bias, p.View))
	}
	// The two norms differ in everything, and their epsilons are large enough to matter.
	norms := [2]kernels.NormOptions{
		{Epsilon: float32(0.1 * guard * guard), Scale: float32(math.Log2E / math.Sqrt(float64(p.Width)))},
		{Epsilon: float32(0.3 * guard * guard), Scale: 1},
	}
	var weights [2]array
	for i := range norms {
		weights[i], norms[i].Weight = r.optional(p.Weighted, p.Width, p.View)
	}
	if p.Norm {
		options.QNorm, options.KNorm = &norms[0], &norms[1]
	}

	q, k, v := p.split(r.overwritten(panel, p.View, elementwise, func(row int) []float64 {
		head, part := panel.row(row), p.part(row%heads)
		if p.Biased {
			head = reference.Add(head, reference.Scale(bias.row(row%heads), guard))
		}
		if part == 2 {
			return head
		}
		if norm := norms[part]; p.Norm {
			head = reference.Scale(reference.Norm(head, weights[part].row(0), float64(norm.Epsilon)), float64(norm.Scale))
		}
		position := firstPosition(p.Positions, row/heads/p.Tokens) + row/heads%p.Tokens
		return reference.Rotate(head, reference.Angles(position, p.Pairs, rotaryBase))
	}))
	return func(cmd *hal.Commands) { kernels.RotateQKV(cmd, q, k, v, options) }
}
