package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

// onHost goes token by token: a head's state stays in the cache, so chunks would save nothing.
func (d delta) onHost(host hal.Host) {
	q, k, v, a, b := float32sOf(host, d.Q), float32sOf(host, d.K), float32sOf(host, d.V), float32sOf(host, d.A), float32sOf(host, d.B)
	logRate, stepBias, positions := float32sOf(host, d.LogRate), float32sOf(host, d.StepBias), uint32sOf(host, d.Position)
	out, states := float32sOf(host, d.out), float32sOf(host, d.State)
	host.Parallel(d.sequences()*d.heads(), func(from, to int) {
		s := newDeltaHead(d.keyWidth, d.width())
		for index := from; index < to; index++ {
			sequence, head := index/d.heads(), index%d.heads()
			for key := range s.rows {
				if states != nil {
					s.rows[key] = states[headStart(d.State, sequence, head, key):][:d.width()]
				}
				if states == nil || d.fresh || positions != nil && positions[sequence] == 0 {
					clear(s.rows[key])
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
		}
	})
}

// deltaHead is a head's state, and one token's query and key.
type deltaHead struct {
	rows         [][]float32
	q, k, change []float32
}

func newDeltaHead(keyWidth, width int) deltaHead {
	s := deltaHead{rows: make([][]float32, keyWidth), q: make([]float32, keyWidth), k: make([]float32, keyWidth), change: make([]float32, width)}
	for key := range s.rows {
		s.rows[key] = make([]float32, width)
	}
	return s
}

func (s deltaHead) advance(out, v []float32, decay, beta float32) {
	change := s.change[:len(out)]
	clear(change)
	for key, row := range s.rows {
		addScaled(change, s.k[key], row)
	}
	for i, recalled := range change {
		change[i] = beta * (v[i] - decay*recalled)
	}
	clear(out)
	for key, row := range s.rows {
		q, k := s.q[key], s.k[key]
		for i, old := range row[:len(out)] {
			row[i] = decay*old + k*change[i]
			out[i] += q * row[i]
		}
	}
}

// normalise sets out = factor · values/√(Σvalues² + 1e-6). values may be longer.
func normalise(out, values []float32, factor float32) {
	const epsilon = 1e-6
	count := float32(len(out))
	values = values[:len(out)]
	scaleRow(out, values, factor*inverseRMS(values, epsilon/count)/float32(math.Sqrt(float64(count))), nil)
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
