package chain

import (
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/kernels"
)

// Attention is the Mixer Out(attention(q, k, v)). Each head of q and k is
// normed, if there is a norm, and then turned by the pass's angles. Its memory is an f16 KV cache.
type Attention struct {
	// QKV's rows are all the query heads, then the key heads, then the value heads.
	QKV, Out Linear

	Heads, KeyHeads, HeadWidth int
	QNorm, KNorm               *kernels.NormOptions // optional
	Causal                     bool
}

func (a Attention) check() error {
	if a.KeyHeads < 1 || a.Heads < a.KeyHeads || a.HeadWidth < 1 {
		return errs.Invalid("attention has %d heads and %d key heads of width %d", a.Heads, a.KeyHeads, a.HeadWidth)
	}
	if got, want := a.QKV.Weights.Rows(), (a.Heads+2*a.KeyHeads)*a.HeadWidth; got != want {
		return errs.Invalid("QKV has %d rows, and the heads need %d", got, want)
	}
	return nil
}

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

func (a Attention) mix(cmd *hal.Commands, out, in hal.Tensor, pass Pass, cache memory) {
	var scratch []hal.Tensor
	heads := func(dtype hal.DType, count int) hal.Tensor {
		scratch = append(scratch, cmd.Scratch(dtype, in.Dim(0), count, a.HeadWidth))
		return scratch[len(scratch)-1]
	}
	flat := func(t hal.Tensor) hal.Tensor { return t.Reshape(in.Dim(0), t.Dim(1)*a.HeadWidth) }
	firstKey, firstValue, end := a.Heads, a.Heads+a.KeyHeads, a.Heads+2*a.KeyHeads

	panel := heads(hal.F32, end)
	a.QKV.apply(cmd, flat(panel), in)

	// The queries go to a tensor of their own, so that these three run side by side.
	cmd.Label("rotate")
	if cache == nil {
		cache = memory{heads(hal.F16, a.KeyHeads), heads(hal.F16, a.KeyHeads)}
	}
	q, k, v := heads(hal.F32, a.Heads), cache[0], cache[1]
	kernels.Rotate(cmd, q, panel.Slice(1, 0, firstKey), kernels.RotateOptions{Norm: a.QNorm, Table: pass.Angles, Position: pass.position})
	kernels.Append(cmd, k, panel.Slice(1, firstKey, firstValue), kernels.RotateOptions{Norm: a.KNorm, Table: pass.Angles, Position: pass.position})
	kernels.Append(cmd, v, panel.Slice(1, firstValue, end), kernels.RotateOptions{Position: pass.position})

	cmd.Label("attention")
	mixed := heads(hal.F32, a.Heads)
	kernels.Attention(cmd, mixed, q, k, v, kernels.AttentionOptions{Causal: a.Causal, Position: pass.position})
	a.Out.apply(cmd, out, flat(mixed))
	for _, t := range scratch {
		cmd.Recycle(t)
	}
}
