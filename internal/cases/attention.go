package cases

import (
	"cmp"
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// Attention is kernels.Attention. Zero types mean F32.
type Attention struct {
	Sequences       int // 0 means 1
	Queries, Keys   int
	Heads, KeyHeads int
	Width           int
	Causal          bool
	// With Positions, one for each sequence, Keys is the size of a cache whose unused slots hold NaN. Queries may run past its end.
	Positions []int
	Q, Out    hal.DType
	QSize     float64 // a typical element of a query; 0 means 1
	KSize     float64 // and of a key
	Scale     float32
	View      View
}

func (p Attention) keyCount(sequence int) int {
	if p.Positions == nil {
		return p.Keys
	}
	return p.Positions[sequence] + p.Queries
}

func (p Attention) build(r *rig) func(*hal.Commands) {
	sequences := cmp.Or(p.Sequences, 1)
	q := r.normal(p.Q, cmp.Or(p.QSize, 1), sequences, p.Queries, p.Heads, p.Width)
	k := r.normal(hal.F16, cmp.Or(p.KSize, 1), sequences, p.Keys, p.KeyHeads, p.Width)
	v := r.normal(hal.F16, 1, sequences, p.Keys, p.KeyHeads, p.Width)
	for sequence := range sequences {
		slot := p.KeyHeads * p.Width
		for i := (sequence*p.Keys + p.keyCount(sequence)) * slot; i < (sequence+1)*p.Keys*slot; i++ {
			k.set(i, math.NaN())
			v.set(i, math.NaN())
		}
	}

	out := r.output(orF32(p.Out), q.shape, p.View, summed, func(row int) []float64 {
		sequence, query, head := row/p.Heads/p.Queries, row/p.Heads%p.Queries, row%p.Heads
		visible := p.keyCount(sequence)
		if p.Causal {
			visible += query + 1 - p.Queries
		}
		var keys, values [][]float64
		for key := range min(visible, p.Keys) {
			at := (sequence*p.Keys+key)*p.KeyHeads + head/(p.Heads/p.KeyHeads)
			keys, values = append(keys, k.row(at)), append(values, v.row(at))
		}
		return reference.Attend(q.row(row), keys, values, cmp.Or(float64(p.Scale), 1/math.Sqrt(float64(p.Width))))
	})
	options := kernels.AttentionOptions{Causal: p.Causal, Scale: p.Scale, Position: r.integers(p.Positions, p.View)}
	qTensor, kTensor, vTensor := r.input(q, p.View), r.input(k, p.View), r.input(v, p.View)
	return func(cmd *hal.Commands) { kernels.Attention(cmd, out, qTensor, kTensor, vTensor, options) }
}

// Rotate is kernels.Rotate, or with a Cache kernels.Append. Zero types mean F32.
type Rotate struct {
	Sequences            int // 0 means 1
	Tokens, Heads, Width int
	Pairs                int
	Norm, Weighted       bool
	Scale                float32
	Positions            []int
	Cache                int // tokens
	InPlace              bool
	X, Out               hal.DType
	View                 View
}

func (p Rotate) position(sequence int) int {
	if p.Positions == nil {
		return 0
	}
	return p.Positions[sequence]
}

func (p Rotate) build(r *rig) func(*hal.Commands) {
	const theta, epsilon = 1e4, 1e-6
	sequences := cmp.Or(p.Sequences, 1)
	x := r.normal(p.X, 3, sequences, p.Tokens, p.Heads, p.Width)
	options := kernels.RotateOptions{Position: r.integers(p.Positions, p.View)}
	weight, weightTensor := r.optional(p.Weighted, p.Width, p.View)
	if p.Norm {
		options.Norm = &kernels.NormOptions{Weight: weightTensor, Epsilon: epsilon, Scale: p.Scale}
	}
	if p.Pairs > 0 {
		positions := p.Tokens
		for _, first := range p.Positions {
			positions = max(positions, first+p.Tokens)
		}
		table := kernels.NewRotary(p.Pairs, theta).Table(positions)
		options.Table = r.input(array{dtype: hal.F32, shape: []int{positions, p.Pairs, 2}, values: table}, p.View)
	}
	rotated := func(row int) []float64 {
		head := x.row(row)
		if p.Norm {
			head = reference.Scale(reference.Norm(head, weight.row(0), epsilon), float64(cmp.Or(p.Scale, 1)))
		}
		position := p.position(row/p.Heads/p.Tokens) + row/p.Heads%p.Tokens
		return reference.Rotate(head, reference.Angles(position, p.Pairs, theta))
	}

	if p.InPlace {
		both := r.updated(x, p.View, elementwise, rotated)
		return func(cmd *hal.Commands) { kernels.Rotate(cmd, both, both, options) }
	}
	xTensor := r.input(x, p.View)
	if p.Cache == 0 {
		out := r.output(orF32(p.Out), x.shape, p.View, elementwise, rotated)
		return func(cmd *hal.Commands) { kernels.Rotate(cmd, out, xTensor, options) }
	}
	before := r.normal(hal.F16, 1, sequences, p.Cache, p.Heads, p.Width)
	cache := r.updated(before, p.View, elementwise, func(row int) []float64 {
		sequence := row / p.Heads / p.Cache
		if token := row/p.Heads%p.Cache - p.position(sequence); token >= 0 && token < p.Tokens {
			return rotated((sequence*p.Tokens+token)*p.Heads + row%p.Heads)
		}
		return before.row(row)
	})
	return func(cmd *hal.Commands) { kernels.Append(cmd, cache, xTensor, options) }
}
