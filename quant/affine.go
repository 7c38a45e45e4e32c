package quant

import "math"

const (
	defaultGroup   = 64
	maxGroup       = 128
	minAffineScale = 1e-7
)

// affineGroup is weights that share a scale and a bias, with the codes in row-major order.
type affineGroup struct {
	codes       [maxGroup]byte // as many as it needs
	scale, bias float32
}

// encode follows MLX's Metal encoder: the end of the range that is further from zero is hit exactly,
// and so is zero. The codes suit the unrounded scale and bias. It reports whether the weights span a finite range.
func (g *affineGroup) encode(weights []float32, bits int) bool {
	maxCode := int32(1)<<bits - 1
	low, high := extremes(weights)
	high = max(high, 0)
	scale := max((high-low)/float32(maxCode), minAffineScale)
	edge := low
	if magnitudeBits(low) <= magnitudeBits(high) {
		edge, scale = high, -scale
	}
	var bias float32
	if stepsToZero := float32(math.Round(float64(edge / scale))); stepsToZero != 0 {
		scale, bias = edge/stepsToZero, edge
	}
	g.scale, g.bias = scale, bias

	for i, weight := range weights {
		// This rounds halves up. Adding 0.5 would round 0.49999997 to 1.
		steps := (weight - bias) / scale
		g.codes[i] = byte(min(max((int32(steps+steps)+1)>>1, 0), maxCode))
	}
	if bits == 4 {
		packNibbles(g.codes[:len(weights)/2], g.codes[:])
	}
	return isFinite(high - low)
}

// extremes returns the least and the greatest weight; one of them is NaN if
// any weight is. It compares integers, which needs no branch and no NaN test.
func extremes(weights []float32) (low, high float32) {
	least, greatest := int32(math.MaxInt32), int32(math.MinInt32)
	for _, weight := range weights {
		key := flipNegative(int32(math.Float32bits(weight)))
		least, greatest = min(least, key), max(greatest, key)
	}
	return math.Float32frombits(uint32(flipNegative(least))), math.Float32frombits(uint32(flipNegative(greatest)))
}

// flipNegative maps a float's bits to an integer of the same order, and back.
func flipNegative(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }

func (m *Matrix) encodeAffineRow(row int, weights []float32) error {
	var group affineGroup
	layout := m.Format.layout()
	maxCode := codeSteps[1<<layout.bits-1]
	for index := range m.Cols / layout.group {
		values := weights[index*layout.group:][:layout.group]
		finite := group.encode(values, layout.bits)
		scale, bias := m.storeGroup(row, index, &group)
		if !finite || !isFinite(float32(maxCode*scale)+bias) {
			return m.unencodableRun(row, index*layout.group, values)
		}
	}
	return nil
}

// affineCodes returns the codes of a group of a row-major matrix, counting from the first row's first.
func (m *Matrix) affineCodes(position int) []byte {
	size := m.Format.Group() * m.Format.Bits() / 8
	return m.Data[position*size:][:size]
}

func (m *Matrix) loadGroup(row, index int, group *affineGroup) {
	if m.Format == Affine4Tiles {
		m.loadTileGroup(row, index, group)
		return
	}
	position, scales := row*(m.Cols/m.Format.Group())+index, m.Format.ScaleFormat()
	copy(group.codes[:], m.affineCodes(position))
	group.scale, group.bias = floatAt(scales, m.Scales, position), floatAt(scales, m.Biases, position)
}

// storeGroup returns the scale and the bias as it has rounded them.
func (m *Matrix) storeGroup(row, index int, group *affineGroup) (scale, bias float32) {
	if m.Format == Affine4Tiles {
		return m.storeTileGroup(row, index, group)
	}
	position, scales := row*(m.Cols/m.Format.Group())+index, m.Format.ScaleFormat()
	copy(m.affineCodes(position), group.codes[:])
	return setFloat(scales, m.Scales, position, group.scale), setFloat(scales, m.Biases, position, group.bias)
}

func (m *Matrix) decodeAffineRow(dst []float32, row int) {
	var values nibbleValues
	layout, codes := m.Format.layout(), m.dataRow(row)
	for position := row * (m.Cols / layout.group); len(dst) > 0; position++ {
		scale, bias := floatAt(layout.scales, m.Scales, position), floatAt(layout.scales, m.Biases, position)
		if weights := dst[:layout.group]; layout.bits == 4 {
			values.fill(scale, bias)
			values.decode(weights, codes)
		} else {
			for i, code := range codes[:len(weights)] {
				weights[i] = affineWeight(scale, codeSteps[code], bias)
			}
		}
		dst, codes = dst[layout.group:], codes[layout.group*layout.bits/8:]
	}
}
