package quant

import (
	"encoding/binary"
	"math"

	"github.com/weft/weft/internal/half"
)

const (
	groupSize  = 64 // weights that share a scale and a bias
	groupBytes = groupSize / 2
	maxCode    = 15
	minScale   = 1e-7
)

// affineGroup is 64 weights with a bf16 scale and bias, and the codes in
// Affine4's order. It is what both 4-bit formats store.
type affineGroup struct {
	codes       [groupBytes]byte
	scale, bias uint16
}

// encode follows MLX's Metal encoder: the end of the range that is further
// from zero is hit exactly, and so is zero. It reports whether every code
// stands for a finite value.
func (g *affineGroup) encode(weights *[groupSize]float32) bool {
	low, high := extremes(weights)
	high = max(high, 0)
	scale := max((high-low)/maxCode, minScale)
	edge := low
	if magnitudeBits(low) <= magnitudeBits(high) {
		edge, scale = high, -scale
	}
	var bias float32
	if stepsToZero := float32(math.Round(float64(edge / scale))); stepsToZero != 0 {
		scale, bias = edge/stepsToZero, edge
	}

	for i := range g.codes {
		even := nearestCode((weights[2*i] - bias) / scale)
		odd := nearestCode((weights[2*i+1] - bias) / scale)
		g.codes[i] = even | odd<<4
	}
	g.scale, g.bias = half.F32ToBF16(scale), half.F32ToBF16(bias)
	return isFinite(high-low) && isFinite(float32(maxCode*half.BF16ToF32(g.scale))+half.BF16ToF32(g.bias))
}

// extremes returns the least and the greatest weight; one of them is NaN if
// any weight is. It compares integers, which needs no branch and no NaN test.
func extremes(weights *[groupSize]float32) (low, high float32) {
	least, greatest := int32(math.MaxInt32), int32(math.MinInt32)
	for _, weight := range weights {
		key := flipNegative(int32(math.Float32bits(weight)))
		least, greatest = min(least, key), max(greatest, key)
	}
	return math.Float32frombits(uint32(flipNegative(least))), math.Float32frombits(uint32(flipNegative(greatest)))
}

// flipNegative maps a float's bits to an integer of the same order, and back.
func flipNegative(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }

// nearestCode rounds halves up. Adding 0.5 would round 0.49999997 to 1.
func nearestCode(steps float32) byte {
	return byte(min(max((int32(steps+steps)+1)>>1, 0), maxCode))
}

func (m Matrix) encodeAffineRow(row int, weights []float32) error {
	var group affineGroup
	for index := range m.Cols / groupSize {
		values := (*[groupSize]float32)(weights[index*groupSize:])
		if !group.encode(values) {
			col := index*groupSize + largestMagnitude(values[:])
			return m.unencodable(row, col, weights[col])
		}
		m.storeGroup(row, index, &group)
	}
	return nil
}

func largestMagnitude(values []float32) (index int) {
	for i, value := range values {
		if magnitudeBits(value) > magnitudeBits(values[index]) {
			index = i
		}
	}
	return index
}

// hasAffineGroups reports whether m can load and store an affineGroup.
func (m Matrix) hasAffineGroups() bool {
	return m.Format == Affine4Tiles || m.Format == Affine4 && m.ScaleFormat == BF16
}

func (m *Matrix) loadGroup(row, index int, group *affineGroup) {
	if m.Format == Affine4Tiles {
		m.loadTileGroup(row, index, group)
		return
	}
	position := row*(m.Cols/groupSize) + index
	group.codes = [groupBytes]byte(m.Data[position*groupBytes:])
	group.scale = binary.LittleEndian.Uint16(m.Scales[2*position:])
	group.bias = binary.LittleEndian.Uint16(m.Biases[2*position:])
}

func (m *Matrix) storeGroup(row, index int, group *affineGroup) {
	if m.Format == Affine4Tiles {
		m.storeTileGroup(row, index, group)
		return
	}
	position := row*(m.Cols/groupSize) + index
	copy(m.Data[position*groupBytes:], group.codes[:])
	binary.LittleEndian.PutUint16(m.Scales[2*position:], group.scale)
	binary.LittleEndian.PutUint16(m.Biases[2*position:], group.bias)
}

func (m Matrix) decodeAffineRow(dst []float32, row int) {
	var values codeValues
	groups := m.Cols / groupSize
	for index := range groups {
		position := row*groups + index
		values.fill(floatAt(m.ScaleFormat, m.Scales, position), floatAt(m.ScaleFormat, m.Biases, position))
		codes := (*[groupBytes]byte)(m.Data[position*groupBytes:])
		weights := (*[groupSize]float32)(dst[index*groupSize:])
		for i := 0; i < groupBytes; i += 4 {
			word := binary.LittleEndian.Uint32(codes[i : i+4])
			run := weights[2*i : 2*i+8]
			run[0] = values[word&15]
			run[1] = values[word>>4&15]
			run[2] = values[word>>8&15]
			run[3] = values[word>>12&15]
			run[4] = values[word>>16&15]
			run[5] = values[word>>20&15]
			run[6] = values[word>>24&15]
			run[7] = values[word>>28]
		}
	}
}

// codeValues holds the weight that each code of a group stands for.
type codeValues [maxCode + 1]float32

func (v *codeValues) fill(scale, bias float32) {
	for code, steps := range &codeSteps {
		// The conversion forbids a fused multiply-add, so all CPUs agree.
		v[code] = float32(scale*steps) + bias
	}
}

// codeSteps saves fill the slow conversion of an integer to a float.
var codeSteps = codeValues{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
