package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

func (a activation) onHost(host hal.Host) {
	out, gate, up := floatsOf(host, a.out), floatsOf(host, a.gate), floatsOf(host, a.up)
	gateBias, upBias := float32sOf(host, a.GateBias), float32sOf(host, a.UpBias)
	width := a.out.Dim(1)
	host.Parallel(a.out.Dim(0), func(from, to int) {
		gates, values, sigmoids := make([]float32, width), make([]float32, width), make([]float32, width)
		for row := from; row < to; row++ {
			gate.load(gates, row*a.gate.Stride(0))
			up.load(values, row*a.up.Stride(0))
			addScaled(gates, 1, gateBias)
			addScaled(values, 1, upBias)
			a.activate(gates, values, sigmoids)
			out.store(row*a.out.Stride(0), values)
		}
	})
}

// activate replaces up with the result, and spoils the other two.
func (a activation) activate(gates, up, sigmoids []float32) {
	sigmoidsOf(sigmoids, gates)
	if a.situ {
		for i, gate := range gates {
			gates[i], up[i] = float32(4*math.Tanh(float64(gate)/4)), float32(25*math.Tanh(float64(up[i])/25))
		}
	}
	scaleRow(gates, sigmoids, a.Scale, gates)
	scaleRow(up, gates, 1, up)
}
