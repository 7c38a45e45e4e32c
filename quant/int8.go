package quant

import "math"

const maxInt8Code = 127

// fitColumnScales sets each column's scale to the root mean square of its weights.
func (m *Matrix) fitColumnScales(source *Matrix) error {
	const blockRows = 256 // cortiq's order of summing
	weights := make([]float32, m.Cols)
	totals, blockTotals := make([]float64, m.Cols), make([]float64, m.Cols)
	for first := 0; first < m.Rows; first += blockRows {
		clear(blockTotals)
		for row := first; row < min(first+blockRows, m.Rows); row++ {
			source.decodeRow(weights, row)
			for col, weight := range weights {
				blockTotals[col] += float64(weight) * float64(weight)
			}
		}
		for col, total := range blockTotals {
			totals[col] += total
		}
	}
	for col, total := range totals {
		scale := f16Scale(float32(math.Sqrt(total / float64(m.Rows))))
		if !isFinite(setFloat(F16, m.ColumnScales, col, scale)) {
			return m.unencodableColumn(source, col)
		}
	}
	return nil
}

// unencodableColumn blames the largest weight of a column.
func (m *Matrix) unencodableColumn(source *Matrix, col int) error {
	weights, largestRow, largest := make([]float32, m.Cols), 0, float32(0)
	for row := range m.Rows {
		if source.decodeRow(weights, row); magnitudeBits(weights[col]) > magnitudeBits(largest) {
			largestRow, largest = row, weights[col]
		}
	}
	return m.unencodable(largestRow, col, largest)
}

func (m *Matrix) encodeInt8Row(row int, weights []float32) error {
	// After this no weight is past √rows, so only Q8Row's scale can overflow.
	for col := range len(m.ColumnScales) / 2 {
		weights[col] /= f16At(m.ColumnScales, col)
	}
	scale := setFloat(F16, m.Scales, row, f16Scale(largestMagnitude(weights)/maxInt8Code))
	if !isFinite(scale) {
		return m.unencodableRun(row, 0, weights)
	}
	codes := m.dataRow(row)
	for col, weight := range weights {
		codes[col] = byte(nearestIn(weight/scale, -maxInt8Code, maxInt8Code))
	}
	return nil
}

func (m *Matrix) decodeInt8Row(dst []float32, row int) {
	const signBit = 0x80
	scale := f16At(m.Scales, row)
	for col, code := range m.dataRow(row)[:len(dst)] {
		dst[col] = (codeSteps[code^signBit] - signBit) * scale
	}
	for col := range len(m.ColumnScales) / 2 {
		dst[col] *= f16At(m.ColumnScales, col)
	}
}
