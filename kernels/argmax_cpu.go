package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

func argmaxOnHost(host hal.Host, out, x hal.Tensor) {
	positions, values, width, step := uint32sOf(host, out), float32sOf(host, x), x.Dim(1), x.Stride(1)
	host.Parallel(x.Dim(0), func(from, to int) {
		for row := from; row < to; row++ {
			positions[row*out.Stride(0)] = firstMaximum(values[row*x.Stride(0):], width, step)
		}
	})
}

func firstMaximum(values []float32, count, step int) uint32 {
	best := 0
	for i := range count {
		value := values[i*step]
		if math.IsNaN(float64(value)) {
			return NoMaximum
		}
		if value > values[best*step] {
			best = i
		}
	}
	return uint32(best)
}
