package kernels

import "github.com/weft/weft/hal"

// hostRows is how many decoded rows meet each token together, so that a token's inputs are loaded once for all.
const hostRows = 4

func (p product) onHost(host hal.Host) {
	matrix, y, bias := p.w.onHost(host), floatsOf(host, p.y), float32sOf(host, p.bias)
	x, xStride := p.widenedInput(host)
	width := p.x.Dim(1)
	host.Parallel(ceilDiv(matrix.Rows, hostRows), func(from, to int) {
		var rows [hostRows][]float32
		for i := range rows {
			rows[i] = make([]float32, matrix.Cols)
		}
		for first := from * hostRows; first < to*hostRows; first += hostRows {
			count := min(hostRows, matrix.Rows-first)
			for i := range count {
				decodeRow(matrix, rows[i], first+i)
			}
			for token := range p.tokens() {
				sums := dotRows(x[token*xStride:][:width], &rows)
				for i := range count {
					sums[i] *= p.multiplier
					if bias != nil {
						sums[i] += bias[first+i]
					}
				}
				y.store(token*p.y.Stride(0)+first, sums[:count])
			}
		}
	})
}

func (p product) widenedInput(host hal.Host) (values []float32, stride int) {
	x := floatsOf(host, p.x)
	if !isF16(p.x) {
		return x.f32, p.x.Stride(0)
	}
	width := p.x.Dim(1)
	values = make([]float32, p.x.Len())
	for token := range p.tokens() {
		x.load(values[token*width:][:width], token*p.x.Stride(0))
	}
	return values, width
}

func dotRows(x []float32, rows *[hostRows][]float32) [hostRows]float32 {
	a, b, c, d := rows[0][:len(x)], rows[1][:len(x)], rows[2][:len(x)], rows[3][:len(x)]
	var sumA, sumB, sumC, sumD float32
	for i, value := range x {
		sumA += value * a[i]
		sumB += value * b[i]
		sumC += value * c[i]
		sumD += value * d[i]
	}
	return [hostRows]float32{sumA, sumB, sumC, sumD}
}
