package kernels

import (
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/simd"
)

// onHost goes token by token: a head's state stays in the cache, so chunks would save nothing.
func (d delta) onHost(host hal.Host) {
	q, k, v, a, b := float32sOf(host, d.Q), float32sOf(host, d.K), float32sOf(host, d.V), float32sOf(host, d.A), float32sOf(host, d.B)
	logRate, stepBias, positions := float32sOf(host, d.LogRate), float32sOf(host, d.StepBias), uint32sOf(host, d.Position)
	out, states := float32sOf(host, d.out), float32sOf(host, d.State)
	host.Parallel(d.sequences()*d.heads(), func(from, to int) {
		s := deltaHead{q: make([]float32, d.keyWidth), k: make([]float32, d.keyWidth), change: make([]float32, d.width())}
		state := borrowRow(d.keyWidth * d.width())
		defer state.giveBack()
		s.state = state.values
		for index := from; index < to; index++ {
			sequence, head := index/d.heads(), index%d.heads()
			start, stride, width := headStart(d.State, sequence, head, 0), d.State.Stride(2), d.width()
			stored := func(key int) []float32 { return states[start+key*stride:][:width] }
			if states == nil || d.fresh || positions != nil && positions[sequence] == 0 {
				clear(s.state)
			} else {
				for key := range d.keyWidth {
					copy(s.row(key), stored(key))
				}
			}
			keyHead, rate := head/(d.heads()/d.keyHeads()), math.Exp(float64(logRate[head]))
			for token := range d.tokens() {
				normalise(s.q, q[headStart(d.Q, sequence, token, keyHead):], 1/float32(math.Sqrt(float64(d.keyWidth))))
				normalise(s.k, k[headStart(d.K, sequence, token, keyHead):], 1)
				step := softplus(float64(a[headStart(d.A, sequence, token, head)]) + float64(stepBias[head]))
				s.advance(out[headStart(d.out, sequence, token, head):][:d.width()], v[headStart(d.V, sequence, token, head):],
					float32(math.Exp(-rate*step)), sigmoid(b[headStart(d.B, sequence, token, head)]))
			}
			for key := 0; states != nil && key < d.keyWidth; key++ {
				copy(stored(key), s.row(key))
			}
		}
	})
}

// deltaHead is a head's state, and one token's query and key.
type deltaHead struct {
	state        []float32 // [keyWidth, width]
	q, k, change []float32
}

func (s deltaHead) row(key int) []float32 { return s.state[key*len(s.change):][:len(s.change)] }

func (s deltaHead) advance(out, v []float32, decay, beta float32) {
	simd.Scale(s.state, s.state, decay)
	clear(s.change)
	simd.AddRows(s.change, s.k, s.state)
	for i, recalled := range s.change {
		s.change[i] = beta * (v[i] - recalled)
	}
	for key := range s.k {
		simd.AddRows(s.row(key), s.k[key:key+1], s.change)
	}
	clear(out)
	simd.AddRows(out, s.q, s.state)
}

// normalise sets out = factor · values/√(Σvalues² + 1e-6). values may be longer.
func normalise(out, values []float32, factor float32) {
	const epsilon = 1e-6
	count := float32(len(out))
	values = values[:len(out)]
	scaleRow(out, values, factor*inverseRMS(values, epsilon/count)/float32(math.Sqrt(float64(count))), nil)
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
