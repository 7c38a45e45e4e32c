package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

// LogProbability records out[r] = log softmax(logits[r])[tokens[r]], with the natural logarithm.
//
// logits is F32 [rows, width], tokens is U32 [rows], and out is F32 [rows].
// A row gives NaN if its token is past the width, or if any of its logits is NaN or infinite.
func LogProbability(cmd *hal.Commands, out, logits, tokens hal.Tensor) {
	record(cmd, "LogProbability", func(o *op) {
		o.tensor("logits", logits, hal.F32)
		o.require(logits.Rank() == 2, "logits is %v, and must be [rows, width]", logits)
		o.tensor("tokens", tokens, hal.U32)
		o.shape("tokens", tokens, logits.Dim(0))
		o.tensor("out", out, hal.F32)
		o.shape("out", out, logits.Dim(0))
		o.apart("out", out, "logits", logits)
		o.apart("out", out, "tokens", tokens)
	}, func(o *op) {
		for piece := range o.rowPieces(out, logits, tokens) {
			o.dispatchLogProbability(logProbability{out: piece[0], logits: piece[1], tokens: piece[2]})
		}
	})
}

// logProbability is one launch of LogProbability.
type logProbability struct{ out, logits, tokens hal.Tensor }

func (o *op) dispatchLogProbability(p logProbability) {
	const loads = 16
	threads := o.maxThreads()
	o.cmd.Dispatch(hal.Dispatch{
		Program: bothForms("log_probability.wgsl", o.teamConstants(threads, threads, named{"LOADS": loads}), p.onHost),
		Grid:    []int{p.logits.Dim(0)},
		In:      tensors{"logits": p.logits, "tokens": p.tokens},
		Out:     tensors{"out": p.out},
		Params: named{
			"width": p.logits.Dim(1), "logit_strides": []int{stride(p.logits, 0, 1), stride(p.logits, 1, 1)},
			"token_stride": stride(p.tokens, 0, 1), "out_stride": stride(p.out, 0, 1),
		},
	})
}

func (p logProbability) onHost(host hal.Host) {
	out, logits, tokens := float32sOf(host, p.out), float32sOf(host, p.logits), uint32sOf(host, p.tokens)
	width, step := p.logits.Dim(1), p.logits.Stride(1)
	host.Parallel(p.logits.Dim(0), func(from, to int) {
		for row := from; row < to; row++ {
			out[row*p.out.Stride(0)] = logSoftmaxAt(logits[row*p.logits.Stride(0):], width, step, tokens[row*p.tokens.Stride(0)])
		}
	})
}

func logSoftmaxAt(logits []float32, count, step int, token uint32) float32 {
	least, peak := logits[0], logits[0]
	for i := range count {
		least, peak = min(least, logits[i*step]), max(peak, logits[i*step])
	}
	if finite := least >= -math.MaxFloat32 && peak <= math.MaxFloat32; !finite || int64(token) >= int64(count) {
		return nan()
	}
	sum := 0.0
	for i := range count {
		sum += math.Exp(float64(logits[i*step]) - float64(peak))
	}
	return float32(float64(logits[int(token)*step]) - float64(peak) - math.Log(sum))
}
