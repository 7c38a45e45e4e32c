package main

import (
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// turboSizes returns the bytes and the norms of one of x's heads, at the metadata's bits.
func (j *job) turboSizes(x hal.Tensor) (codeBytes, norms int) {
	codeBytes, norms, err := kernels.TurboSizes(j.count("bits"), x.Dim(-1))
	j.fail(err)
	return codeBytes, norms
}

// encodeTurbo records the encoding of x into a cache in scratch memory.
func encodeTurbo(cmd *hal.Commands, x hal.Tensor, codeBytes, norms int) kernels.TurboCache {
	cache := kernels.TurboCache{
		Codes: cmd.Scratch(hal.U8, x.Dim(0), x.Dim(1), x.Dim(2), codeBytes),
		Norms: cmd.Scratch(hal.F32, x.Dim(0), x.Dim(1), x.Dim(2), norms),
	}
	kernels.AppendTurbo(cmd, cache, x, kernels.RotateOptions{})
	return cache
}

// applyTurboEncode gives each head's bytes as numbers, and then its norms.
func applyTurboEncode(j *job) (checkpoint.Tensor, error) {
	x := j.input("x", "B, T, H, D", checkpoint.F32, checkpoint.F16)
	codeBytes, norms := j.turboSizes(x)
	heads := x.Dim(0) * x.Dim(1) * x.Dim(2)
	codes := make([]byte, heads*codeBytes)
	normTensor, err := j.compute([]int{x.Dim(0), x.Dim(1), x.Dim(2), norms}, func(cmd *hal.Commands, out hal.Tensor) {
		cache := encodeTurbo(cmd, x, codeBytes, norms)
		hal.Download(cmd, codes, cache.Codes)
		cmd.Copy(out, cache.Norms)
	})
	if err != nil {
		return checkpoint.Tensor{}, err
	}
	normValues, err := normTensor.Float32s()
	if err != nil {
		return checkpoint.Tensor{}, err
	}
	var values []float32
	for head := range heads {
		for _, code := range codes[head*codeBytes:][:codeBytes] {
			values = append(values, float32(code))
		}
		values = append(values, normValues[head*norms:][:norms]...)
	}
	return checkpoint.Float32Tensor(outputName, []int{x.Dim(0), x.Dim(1), x.Dim(2), codeBytes + norms}, values), nil
}

// applyTurboAttention encodes k and v, and attends to the result.
func applyTurboAttention(j *job) (checkpoint.Tensor, error) {
	options := kernels.AttentionOptions{Causal: j.flag("causal"), Gate: j.optional("gate", "B, Tq, H, D", checkpoint.F32)}
	q := j.input("q", "B, Tq, H, D", checkpoint.F32)
	k := j.input("k", "B, Tk, Hkv, D", checkpoint.F32, checkpoint.F16)
	v := j.input("v", "B, Tk, Hkv, D", checkpoint.F32, checkpoint.F16)
	codeBytes, norms := j.turboSizes(q)
	j.require(k.Dim(-1) == q.Dim(-1) && v.Dim(-1) == q.Dim(-1), "q, k and v are %v, %v and %v, and must have one width", q, k, v)
	return j.compute(q.Shape(), func(cmd *hal.Commands, out hal.Tensor) {
		kernels.AttentionTurbo(cmd, out, q, encodeTurbo(cmd, k, codeBytes, norms), encodeTurbo(cmd, v, codeBytes, norms), options)
	})
}
