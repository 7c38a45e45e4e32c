package reference

import (
	"math"
	"runtime"
	"sync"
)

// Matrix is weights that are decoded a row at a time.
type Matrix struct {
	Rows int
	Row  func(row int) []float64
}

// Apply returns the product of the matrix with each token.
func (m Matrix) Apply(tokens [][]float64) [][]float64 {
	out := make([][]float64, len(tokens))
	for t := range out {
		out[t] = make([]float64, m.Rows)
	}
	var workers sync.WaitGroup
	cores := runtime.GOMAXPROCS(0)
	for core := range cores {
		workers.Go(func() {
			for o := core * m.Rows / cores; o < (core+1)*m.Rows/cores; o++ {
				row := m.Row(o)
				for t, token := range tokens {
					out[t][o] = Dot(token, row)
				}
			}
		})
	}
	workers.Wait()
	return out
}

// Decoder is a language model of Qwen3's architecture, with a tied output head.
type Decoder struct {
	Embedding                  Matrix
	Blocks                     []Block
	Norm                       []float64
	Heads, KeyHeads, HeadWidth int
	Theta, Epsilon             float64
}

// Block holds one block's weights. QKV and GateUp are their parts' rows, one below the other.
type Block struct {
	MixerNorm, MLPNorm, QNorm, KNorm []float64
	QKV, Out, GateUp, Down           Matrix
}

// Logits returns the logits after each token.
func (d Decoder) Logits(tokens []int) [][]float64 {
	x := make([][]float64, len(tokens))
	for t, token := range tokens {
		x[t] = d.Embedding.Row(token)
	}
	return d.Embedding.Apply(d.normEach(d.Stack(x, true), d.Norm))
}

// Stack returns the residual stream after all the blocks.
func (d Decoder) Stack(x [][]float64, causal bool) [][]float64 {
	for _, b := range d.Blocks {
		x = addEach(x, b.Out.Apply(d.attend(b, b.QKV.Apply(d.normEach(x, b.MixerNorm)), causal)))
		hidden := b.GateUp.Apply(d.normEach(x, b.MLPNorm))
		for t, both := range hidden {
			hidden[t] = SwiGLU(both[:len(both)/2], both[len(both)/2:])
		}
		x = addEach(x, b.Down.Apply(hidden))
	}
	return x
}

func (d Decoder) attend(b Block, qkv [][]float64, causal bool) [][]float64 {
	head := func(token, h int) []float64 { return qkv[token][h*d.HeadWidth:][:d.HeadWidth] }
	turned := func(token, h int, weight []float64) []float64 {
		return Rotate(Norm(head(token, h), weight, d.Epsilon), Angles(token, d.HeadWidth/2, d.Theta))
	}
	out := make([][]float64, len(qkv))
	for h := range d.Heads {
		keyHead := d.Heads + h/(d.Heads/d.KeyHeads)
		var keys, values [][]float64
		for t := range qkv {
			keys, values = append(keys, turned(t, keyHead, b.KNorm)), append(values, head(t, keyHead+d.KeyHeads))
		}
		for t := range qkv {
			visible := len(qkv)
			if causal {
				visible = t + 1
			}
			out[t] = append(out[t], Attend(turned(t, h, b.QNorm), keys[:visible], values, 1/math.Sqrt(float64(d.HeadWidth)))...)
		}
	}
	return out
}

func (d Decoder) normEach(x [][]float64, weight []float64) [][]float64 {
	out := make([][]float64, len(x))
	for t := range x {
		out[t] = Norm(x[t], weight, d.Epsilon)
	}
	return out
}

func addEach(a, b [][]float64) [][]float64 {
	out := make([][]float64, len(a))
	for t := range a {
		out[t] = Add(a[t], b[t])
	}
	return out
}
