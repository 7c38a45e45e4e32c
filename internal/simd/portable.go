package simd

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/weft/weft/internal/half"
)

// portable runs on any processor, and takes any length.
var portable = loops{
	name:          "portable",
	dot:           [...]dotLoop{F32.dotGo, F16.dotGo, BF16.dotGo},
	dotCodes:      [...]dotCodesLoop{Nibbles.dotGo, Bytes.dotGo, SignedBytes.dotGo},
	widen:         [...]widenLoop{F32.widenGo, F16.widenGo, BF16.widenGo},
	decode:        [...]decodeLoop{Nibbles.decodeGo, Bytes.decodeGo, SignedBytes.decodeGo},
	narrow:        narrowGo,
	multiplyStrip: multiplyStripGo,
	addRows:       addRowsGo,
	scale:         scaleGo,
	multiply:      multiplyGo,
	prefetch:      func([]byte) {},
	exp2:          exp2Go,
}

func (f Float) widenGo(values []float32, stored []byte) {
	switch f {
	case F16:
		for i := range values {
			values[i] = half.F16ToF32(binary.LittleEndian.Uint16(stored[2*i : 2*i+2]))
		}
	case BF16:
		for i := range values {
			values[i] = half.BF16ToF32(binary.LittleEndian.Uint16(stored[2*i : 2*i+2]))
		}
	default:
		for i := range values {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(stored[4*i : 4*i+4]))
		}
	}
}

func narrowGo(halves []uint16, values []float32) {
	for i, value := range values {
		halves[i] = half.F32ToF16(value)
	}
}

func (f Float) dotGo(sums, x []float32, rows []byte, stride int) {
	var widened [Block]float32
	for row := range sums {
		for at := 0; at < len(x); at += Block {
			values := widened[:min(Block, len(x)-at)]
			f.widenGo(values, rows[row*stride+at*f.Size():])
			sums[row] += dotValues(values, x[at:])
		}
	}
}

// dotValues sums in four chains, which is faster and rounds less than one.
func dotValues(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, value := range a {
		s0 += value * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}

// byteValues holds each byte as a float, which is faster to load than to convert.
var byteValues = func() (values [codeCount][256]float32) {
	for code := range 256 {
		values[Bytes][code], values[SignedBytes][code] = float32(code), float32(int8(code))
	}
	return values
}()

func (c Code) dotGo(sums, x []float32, rows []byte, stride int, shares, scales, biases []float32, group int) {
	for row := range sums {
		for index, share := range shares {
			var sum float32
			for at := index * group; at < (index+1)*group; at += Block {
				sum += c.dotBlock((*[Block]float32)(x[at:]), rows[row*stride+c.Size(at):])
			}
			sums[row] += scales[row*len(shares)+index]*sum + biases[row*len(shares)+index]*shareLanes*share
		}
	}
}

func (c Code) dotBlock(x *[Block]float32, codes []byte) float32 {
	var s0, s1, s2, s3 float32
	if c == Nibbles {
		block, values := (*[Block / 2]byte)(codes), &byteValues[Bytes]
		for i := range octet {
			s0 += values[block[i]] * x[i]
			s1 += values[block[i+octet]] * x[i+octet]
			s2 += values[block[i]%16] * x[i+2*octet]
			s3 += values[block[i+octet]%16] * x[i+3*octet]
		}
		return (s0 + s1) + (s2 + s3)
	}
	block, values := (*[Block]byte)(codes), &byteValues[c]
	for i := range octet {
		s0 += values[block[i]] * x[i]
		s1 += values[block[i+octet]] * x[i+octet]
		s2 += values[block[i+2*octet]] * x[i+2*octet]
		s3 += values[block[i+3*octet]] * x[i+3*octet]
	}
	return (s0 + s1) + (s2 + s3)
}

// decodeGo computes in float64, so that it rounds as a fused multiply-add does.
func (c Code) decodeGo(values []float32, codes []byte, scales, biases []float32, group int) {
	for index := range scales {
		scale, bias, weights := float64(scales[index]), float64(biases[index]), values[index*group:][:group]
		weight := func(code float32) float32 { return float32(scale*float64(code) + bias) }
		for i, code := range codes[c.Size(index*group):][:c.Size(group)] {
			if c == Nibbles {
				weights[2*i], weights[2*i+1] = weight(byteValues[Bytes][code%16]), weight(byteValues[Bytes][code/16])
			} else {
				weights[i] = weight(byteValues[c][code])
			}
		}
	}
}

// multiplyStripGo keeps the sums of four tokens in registers. The compiler would spill eight.
func multiplyStripGo(sums, panel []float32, stride int, strip []float32) {
	inputs := byStrip(strip)
	for row := range byStrip(sums) {
		out, weights := &byStrip(sums)[row], panel[row*stride:][:len(inputs)]
		for t := 0; t < StripTokens-3; t += 4 {
			s0, s1, s2, s3 := out[t], out[t+1], out[t+2], out[t+3]
			for k, weight := range weights {
				x := &inputs[k]
				s0, s1, s2, s3 = s0+weight*x[t], s1+weight*x[t+1], s2+weight*x[t+2], s3+weight*x[t+3]
			}
			out[t], out[t+1], out[t+2], out[t+3] = s0, s1, s2, s3
		}
	}
}

// byStrip gives values a type that spares the loops their checks of bounds.
func byStrip(values []float32) [][StripTokens]float32 {
	return unsafe.Slice((*[StripTokens]float32)(values), len(values)/StripTokens)
}

func addRowsGo(sums, factors, rows []float32, stride int) {
	for row, factor := range factors {
		for i, value := range rows[row*stride:][:len(sums)] {
			sums[i] += factor * value
		}
	}
}

func scaleGo(out, values []float32, factor float32) {
	for i := range out {
		out[i] = values[i] * factor
	}
}

func multiplyGo(out, a, b []float32, factor float32) {
	for i := range out {
		out[i] = a[i] * factor * b[i]
	}
}

func exp2Go(values []float32, shift, factor float32) float32 {
	const exponentBias, fractionBits = 127, 23
	var sum float64
	for i, value := range values {
		exponent := min(max((value-shift)*factor, exp2Range[0]), exp2Range[1])
		nearest := float32(math.RoundToEven(float64(exponent)))
		var series float32
		for _, term := range &exp2Series {
			series = series*(exponent-nearest) + term
		}
		values[i] = series * math.Float32frombits(uint32(int32(nearest)+exponentBias)<<fractionBits)
		sum += float64(values[i])
	}
	return float32(sum)
}
