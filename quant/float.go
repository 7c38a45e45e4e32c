package quant

import (
	"encoding/binary"
	"math"

	"github.com/weft/weft/internal/half"
)

// floatRow returns the bytes of one row of a float matrix.
func (m Matrix) floatRow(row int) []byte {
	size := m.Cols * layouts[m.Format].bits / 8
	return m.Data[row*size:][:size]
}

// floatAt returns one value of an array in a float format.
func floatAt(format Format, data []byte, index int) float32 {
	switch format {
	case F16:
		return half.F16ToF32(binary.LittleEndian.Uint16(data[2*index:]))
	case BF16:
		return half.BF16ToF32(binary.LittleEndian.Uint16(data[2*index:]))
	default:
		return math.Float32frombits(binary.LittleEndian.Uint32(data[4*index:]))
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

func (m Matrix) encodeFloatRow(row int, weights []float32) error {
	dst := m.floatRow(row)
	for col, weight := range weights {
		stored := weight
		switch m.Format {
		case F16:
			bits := half.F32ToF16(weight)
			binary.LittleEndian.PutUint16(dst[2*col:], bits)
			stored = half.F16ToF32(bits)
		case BF16:
			bits := half.F32ToBF16(weight)
			binary.LittleEndian.PutUint16(dst[2*col:], bits)
			stored = half.BF16ToF32(bits)
		default:
			binary.LittleEndian.PutUint32(dst[4*col:], math.Float32bits(weight))
		}
		if !isFinite(stored) {
			return m.unencodable(row, col, weight)
		}
	}
	return nil
}

func isFinite(value float32) bool { return magnitudeBits(value) < 0x7f800000 }

// magnitudeBits orders values by magnitude, with NaN above infinity.
func magnitudeBits(value float32) uint32 { return math.Float32bits(value) &^ (1 << 31) }
