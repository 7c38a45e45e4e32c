package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

func (a activation) onHost(host hal.Host) {
	out, gate, up := floatsOf(host, a.out), floatsOf(host, a.gate), floatsOf(host, a.up)
	gateBias, upBias := float32sOf(host, a.GateBias), float32sOf(host, a.UpBias)
	host.Parallel(a.out.Dim(0), func(from, to int) {
		gates, values := make([]float32, a.out.Dim(1)), make([]float32, a.out.Dim(1))
		for row := from; row < to; row++ {
			gate.load(gates, row*a.gate.Stride(0))
			up.load(values, row*a.up.Stride(0))
			addScaled(gates, 1, gateBias)
			addScaled(values, 1, upBias)
			for i, g := range gates {
				values[i] = a.activate(float64(g), float64(values[i]))
			}
			out.store(row*a.out.Stride(0), values)
		}
	})
}

func (a activation) activate(gate, up float64) float32 {
	factor := float64(a.Scale) / (1 + math.Exp(-gate))
	if a.situ {
		gate, up = 4*math.Tanh(gate/4), 25*math.Tanh(up/25)
	}
	return float32(factor * gate * up)
}
