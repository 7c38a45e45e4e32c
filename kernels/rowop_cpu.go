package kernels

import "github.com/weft/weft/hal"

func (r *rowOp) onHost(host hal.Host) {
	x, y, out := float32sOf(host, r.x), float32sOf(host, r.y), floatsOf(host, r.out)
	bias, layerScale, weight := float32sOf(host, r.Bias), float32sOf(host, r.LayerScale), float32sOf(host, r.Norm.Weight)
	gate, scale, shift := r.entriesOf(host, r.Gate), r.entriesOf(host, r.Scale), r.entriesOf(host, r.Shift)
	host.Parallel(r.x.Dim(0), func(from, to int) {
		borrowed := borrowRow(r.width)
		defer borrowed.giveBack()
		work := borrowed.values
		for row := from; row < to; row++ {
			values := x[row*r.x.Stride(0):][:r.width]
			if r.adds {
				copy(work, y[row*r.y.Stride(0):])
				addScaled(work, 1, bias)
				multiplyBy(work, 0, layerScale)
				multiplyBy(work, 0, gate(row))
				addScaled(values, 1, work)
			}
			if r.norms {
				scaleRow(work, values, r.Norm.Scale*inverseRMS(values, r.Norm.Epsilon), weight)
				multiplyBy(work, 1, scale(row))
				addScaled(work, r.Norm.Scale, shift(row))
				out.store(row*r.out.Stride(0), work)
			}
		}
	})
}

// entriesOf returns what gives each row of x its entry of a table, which is nil without the table.
func (r *rowOp) entriesOf(host hal.Host, table hal.Tensor) func(row int) []float32 {
	entries, indices := float32sOf(host, table), uint32sOf(host, r.Index)
	return func(row int) []float32 {
		if indices == nil || table.Rank() < 2 {
			return entries
		}
		index := indices[row*r.Index.Stride(0)]
		if index <= lastIndex(table) {
			return entries[int(index)*table.Stride(0):]
		}
		missing := make([]float32, r.width)
		fill(missing, nan())
		return missing
	}
}
