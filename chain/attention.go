package chain

import (
	"cmp"
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/kernels"
)

// Attention is the Mixer Out(attention(q, k, v)). Each head of q and k is
// normed, if there is a norm, and then turned by the pass's angles. Its memory is an f16 KV cache.
type Attention struct {
	// QKV's rows are all the query heads, then the key heads, then the value heads.
	QKV, Out Linear
	// Interleaved tells that QKV's rows are instead q, k and v of one head, then those of the next.
	Interleaved bool

	Heads, KeyHeads, HeadWidth int
	QNorm, KNorm               *kernels.NormOptions // optional
	Causal                     bool
}

func (a Attention) check(width int) error {
	switch {
	case a.KeyHeads < 1 || a.Heads < 1 || a.Heads%a.KeyHeads != 0 || a.HeadWidth < 1:
		return errs.Invalid("attention has %d Heads and %d KeyHeads of HeadWidth %d", a.Heads, a.KeyHeads, a.HeadWidth)
	case a.Interleaved && a.KeyHeads != a.Heads:
		return errs.Invalid("Interleaved needs as many KeyHeads as Heads, and there are %d and %d", a.KeyHeads, a.Heads)
	}
	return cmp.Or(
		a.QKV.check("QKV", (a.Heads+2*a.KeyHeads)*a.HeadWidth, width), a.Out.check("Out", width, a.Heads*a.HeadWidth),
		checkNorm("QNorm", a.QNorm, a.HeadWidth), checkNorm("KNorm", a.KNorm, a.HeadWidth),
	)
}

func (a Attention) clone() Mixer {
	if a.QNorm != nil {
		a.QNorm = new(*a.QNorm)
	}
	if a.KNorm != nil {
		a.KNorm = new(*a.KNorm)
	}
	return a
}

func (a Attention) projections() []Linear { return []Linear{a.QKV, a.Out} }

func (a Attention) maxPairs() int { return a.HeadWidth / 2 }

func (a Attention) newMemory(device *hal.Device, capacity int) (memory, error) {
	var cache memory
	for range 2 {
		t, err := device.NewTensor(hal.F16, capacity, a.KeyHeads, a.HeadWidth)
		if err != nil {
			cache.close()
			return nil, err
		}
		cache = append(cache, t)
	}
	return cache, nil
}

func (a Attention) mix(r *recorder, out, in hal.Tensor, cache memory) {
	rows := in.Dim(0)
	panel := r.cmd.Scratch(r.activations(), rows, a.QKV.Weights.Rows())
	mixed := r.cmd.Scratch(r.activations(), rows, a.Heads, a.HeadWidth)
	defer r.recycle(panel, mixed)
	if r.inChain() {
		a.attendInPanel(r, mixed, panel, in)
	} else {
		a.attendInCache(r, mixed, panel, in, cache)
	}
	r.watch(attentionOut, mixed)
	a.Out.apply(r, out, mixed.Reshape(rows, a.Heads*a.HeadWidth), 1/r.shrink(attentionOut))
}

// split returns the heads in a tensor whose last axis holds QKV's outputs.
func (a Attention) split(t hal.Tensor) (q, k, v hal.Tensor) {
	if t.Err() != nil {
		return t, t, t
	}
	outer, width := t.Shape()[:t.Rank()-1], a.HeadWidth
	if a.Interleaved {
		t = t.Reshape(append(outer, a.Heads, 3*width)...)
		return t.Slice(-1, 0, width), t.Slice(-1, width, 2*width), t.Slice(-1, 2*width, 3*width)
	}
	firstKey, firstValue, end := a.Heads, a.Heads+a.KeyHeads, a.Heads+2*a.KeyHeads
	t = t.Reshape(append(outer, end, width)...)
	return t.Slice(-2, 0, firstKey), t.Slice(-2, firstKey, firstValue), t.Slice(-2, firstValue, end)
}

// attendInCache takes an F32 panel of one sequence, and moves its keys and values to a cache.
func (a Attention) attendInCache(r *recorder, mixed, panel, in hal.Tensor, cache memory) {
	a.QKV.apply(r, panel, in, 1)
	q, k, v := a.split(panel)

	// The queries go to a tensor of their own, so that these three run side by side.
	cmd := r.begin("rotate", 0)
	queries := cmd.Scratch(hal.F32, q.Shape()...)
	defer r.recycle(queries)
	if cache == nil {
		cache = memory{cmd.Scratch(hal.F16, k.Shape()...), cmd.Scratch(hal.F16, v.Shape()...)}
		defer r.recycle(cache...)
	}
	kernels.Rotate(cmd, queries, q, kernels.RotateOptions{Norm: a.QNorm, Table: r.angles, Position: r.position})
	kernels.Append(cmd, cache[0], k, kernels.RotateOptions{Norm: a.KNorm, Table: r.angles, Position: r.position})
	kernels.Append(cmd, cache[1], v, kernels.RotateOptions{Position: r.position})

	options := kernels.AttentionOptions{Causal: a.Causal, Position: r.position}
	kernels.Attention(r.begin("attention", 0), mixed, queries, cache[0], cache[1], options)
}

// attendInPanel leaves q, k and v where the projection wrote them, in F16 and shrunk by their guard.
func (a Attention) attendInPanel(r *recorder, mixed, panel, in hal.Tensor) {
	shrink := r.shrink(qkv)
	Linear{Weights: a.QKV.Weights}.apply(r, panel, in, shrink/r.shrink(attentionIn))
	r.watch(qkv, panel)

	tokens := in.Dim(0) / r.sequences
	q, k, v := a.split(panel.Reshape(r.sequences, tokens, panel.Dim(1)))
	options := kernels.QKVOptions{BiasScale: shrink, Table: r.angles}
	options.QBias, options.KBias, options.VBias = a.split(a.QKV.Bias)
	var qFactor, kFactor float32
	options.QNorm, qFactor = onShrunk(a.QNorm, shrink)
	options.KNorm, kFactor = onShrunk(a.KNorm, shrink)
	kernels.RotateQKV(r.begin("rotate", 0), q, k, v, options)
	// A bias, a norm's weight or a turn can take a head past the range.
	r.watch(siteAfter(a.QNorm), q)
	r.watch(siteAfter(a.KNorm), k)
	if !options.VBias.IsZero() {
		r.watch(qkv, v)
	}
	scale := 1 / (qFactor * kFactor * float32(math.Sqrt(float64(a.HeadWidth))))
	a.attendInPieces(r, mixed.Reshape(q.Shape()...), q, k, v, scale)
}

// siteAfter returns the site of heads that have been through a norm, if there is one.
func siteAfter(norm *kernels.NormOptions) site {
	if norm == nil {
		return qkv
	}
	return normedHeads
}

// onShrunk adapts a norm to heads that were stored with a factor, and returns the factor that is left after it.
func onShrunk(norm *kernels.NormOptions, factor float32) (*kernels.NormOptions, float32) {
	if norm == nil {
		return nil, factor
	}
	adapted := *norm
	adapted.Epsilon *= factor * factor
	return &adapted, 1
}

// attendInPieces takes as many whole sequences at a time as a submission holds, or else some queries of one.
func (a Attention) attendInPieces(r *recorder, out, q, k, v hal.Tensor, scale float32) {
	sequences, tokens := q.Dim(0), q.Dim(1)
	queryWork := 2 * float64(tokens) * float64(a.Heads*a.HeadWidth)
	together := r.pieceLength(sequences, float64(tokens)*queryWork, 1)
	for first, end := range pieces(sequences, together) {
		for from, to := range pieces(tokens, r.pieceRows(tokens, queryWork)) {
			keys := tokens
			if a.Causal {
				keys = to
			}
			part := func(t hal.Tensor, from, to int) hal.Tensor { return t.Slice(0, first, end).Slice(1, from, to) }
			kernels.Attention(r.begin("attention", float64((end-first)*(to-from))*queryWork),
				part(out, from, to), part(q, from, to), part(k, 0, keys), part(v, 0, keys),
				kernels.AttentionOptions{Causal: a.Causal, Scale: scale})
		}
	}
}
