package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

func (r *rotation) onHost(host hal.Host) {
	x, store, positions := floatsOf(host, r.x), r.storer(host), uint32sOf(host, r.position)
	bias, weight, table := float32sOf(host, r.bias), float32sOf(host, r.norm.Weight), float32sOf(host, r.table)
	tokens, heads := r.x.Dim(1), r.x.Dim(2)
	host.Parallel(r.x.Dim(0)*tokens*heads, func(from, to int) {
		u := make([]float32, r.width)
		for unit := from; unit < to; unit++ {
			sequence, token, head := unit/heads/tokens, unit/heads%tokens, unit%heads
			place := token
			if positions != nil {
				place += int(min(positions[sequence], 1<<30))
			}
			x.load(u, headStart(r.x, sequence, token, head))
			addScaled(u, r.biasScale, bias[head*r.bias.Stride(0):])
			factor := r.norm.Scale
			if r.norms {
				factor *= inverseRMS(u, r.norm.Epsilon)
			}
			scaleRow(u, u, factor, weight)
			r.turn(u, table, place)

			if !r.appends {
				store(u, sequence, token, head)
			} else if slot := place - r.firstSlot; slot >= 0 && slot < r.out.Dim(1) {
				store(u, sequence, slot, head)
			}
		}
	})
}

// storer returns what puts a head in out. It may spoil the head.
func (r *rotation) storer(host hal.Host) func(u []float32, sequence, token, head int) {
	if !r.outNorms.IsZero() {
		return turboHeadsOf(host, TurboCache{Codes: r.out, Norms: r.outNorms}, r.width).encode
	}
	out := floatsOf(host, r.out)
	return func(u []float32, sequence, token, head int) {
		if r.appends {
			markOverflow(u)
		}
		out.store(headStart(r.out, sequence, token, head), u)
	}
}

func (r *rotation) turn(u, table []float32, place int) {
	pairs := r.table.Dim(1)
	if pairs > 0 && place >= r.table.Dim(0) {
		fill(u, nan())
		return
	}
	for j := range pairs {
		cos, sin := table[2*(place*pairs+j)], table[2*(place*pairs+j)+1]
		u[j], u[j+pairs] = u[j]*cos-u[j+pairs]*sin, u[j]*sin+u[j+pairs]*cos
	}
}

const largestF16 = 65504

func markOverflow(values []float32) {
	for i, value := range values {
		if math.Abs(float64(value)) > largestF16 {
			values[i] = nan()
		}
	}
}
