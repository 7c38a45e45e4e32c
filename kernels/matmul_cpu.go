package kernels

import (
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/hostmul"
)

func (p *product) onHost(host hal.Host) {
	x, y, bias := floatsOf(host, p.x), floatsOf(host, p.y), float32sOf(host, p.bias)
	xStride, yStride := p.x.Stride(0), p.y.Stride(0)
	hostmul.Product{
		Weights: p.w.onHost(host), Tokens: p.tokens(), Width: p.x.Dim(1), Parallel: host.Parallel,
		Load: func(values []float32, token int) { x.load(values, token*xStride) },
		Store: func(token, row int, sums []float32) {
			if p.multiplier != 1 {
				scaleRow(sums, sums, p.multiplier, nil)
			}
			if bias != nil {
				addScaled(sums, 1, bias[row:])
			}
			y.store(token*yStride+row, sums)
		},
	}.Run()
}
