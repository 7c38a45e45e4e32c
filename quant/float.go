package quant

import (
	"encoding/binary"
	"math"

	"github.com/weft/weft/internal/half"
)

// floatAt returns one value of an array in a float format.
func floatAt(format Format, data []byte, index int) float32 {
	switch format {
	case F16:
		return f16At(data, index)
	case BF16:
		return half.BF16ToF32(binary.LittleEndian.Uint16(data[2*index:]))
	default:
		return math.Float32frombits(binary.LittleEndian.Uint32(data[4*index:]))
	}
}

func f16At(data []byte, index int) float32 {
	return half.F16ToF32(binary.LittleEndian.Uint16(data[2*index:]))
}

// setFloat stores one value of an array in a float format, and returns it as it was rounded.
func setFloat(format Format, data []byte, index int, value float32) float32 {
	switch format {
	case F16:
		bits := half.F32ToF16(value)
		binary.LittleEndian.PutUint16(data[2*index:], bits)
		return half.F16ToF32(bits)
	case BF16:
		bits := half.F32ToBF16(value)
		binary.LittleEndian.PutUint16(data[2*index:], bits)
		return half.BF16ToF32(bits)
	default:
		binary.LittleEndian.PutUint32(data[4*index:], math.Float32bits(value))
		return value
	}
}

// decodeFloats fills dst from src, which holds as many values. Taking four at
// a time removes the bounds checks, which otherwise cost more than the work.
func decodeFloats(format Format, dst []float32, src []byte) {
	switch format {
	case F16:
		for ; len(dst) >= 4 && len(src) >= 8; dst, src = dst[4:], src[8:] {
			dst[0] = half.F16ToF32(binary.LittleEndian.Uint16(src[0:2]))
			dst[1] = half.F16ToF32(binary.LittleEndian.Uint16(src[2:4]))
			dst[2] = half.F16ToF32(binary.LittleEndian.Uint16(src[4:6]))
			dst[3] = half.F16ToF32(binary.LittleEndian.Uint16(src[6:8]))
		}
	case BF16:
		for ; len(dst) >= 4 && len(src) >= 8; dst, src = dst[4:], src[8:] {
			dst[0] = half.BF16ToF32(binary.LittleEndian.Uint16(src[0:2]))
			dst[1] = half.BF16ToF32(binary.LittleEndian.Uint16(src[2:4]))
			dst[2] = half.BF16ToF32(binary.LittleEndian.Uint16(src[4:6]))
			dst[3] = half.BF16ToF32(binary.LittleEndian.Uint16(src[6:8]))
		}
	default:
		for ; len(dst) >= 4 && len(src) >= 16; dst, src = dst[4:], src[16:] {
			dst[0] = math.Float32frombits(binary.LittleEndian.Uint32(src[0:4]))
			dst[1] = math.Float32frombits(binary.LittleEndian.Uint32(src[4:8]))
			dst[2] = math.Float32frombits(binary.LittleEndian.Uint32(src[8:12]))
			dst[3] = math.Float32frombits(binary.LittleEndian.Uint32(src[12:16]))
		}
	}
	for i := range dst {
		dst[i] = floatAt(format, src, i)
	}
}

func (m *Matrix) encodeFloatRow(row int, weights []float32) error {
	dst := m.dataRow(row)
	for col, weight := range weights {
		if !isFinite(setFloat(m.Format, dst, col, weight)) {
			return m.unencodable(row, col, weight)
		}
	}
	return nil
}

// minScaleExponent is that of the least normal f16.
const minScaleExponent = -14

// f16Scale rounds a scale as cortiq's formats do: to an f16 that is not subnormal.
func f16Scale(scale float32) float32 {
	return max(half.F16ToF32(half.F32ToF16(scale)), 1.0/(1<<-minScaleExponent))
}

// largestMagnitude returns NaN if any value is.
func largestMagnitude(values []float32) float32 {
	var largest uint32
	for _, value := range values {
		largest = max(largest, magnitudeBits(value))
	}
	return math.Float32frombits(largest)
}

func isFinite(value float32) bool { return magnitudeBits(value) < 0x7f800000 }

// magnitudeBits orders values by magnitude, with NaN above infinity.
func magnitudeBits(value float32) uint32 { return math.Float32bits(value) &^ (1 << 31) }
