package reference

import "math"

// field returns one of the numbers of a given width that follow each other in a stream, lowest bit first.
func field(stream []byte, width, index int) float64 {
	first := index * width
	window := uint(stream[first/8])
	if first%8+width > 8 {
		window |= uint(stream[first/8+1]) << 8
	}
	return float64(window >> (first % 8) & (1<<width - 1))
}

// appendDecoded appends the value of each code, of 4 or 8 bits.
func appendDecoded(row []float64, codes []byte, bits int, values *[256]float64) []float64 {
	for _, code := range codes {
		if bits == 4 {
			row = append(row, values[code&15], values[code>>4])
		} else {
			row = append(row, values[code])
		}
	}
	return row
}

// AppendAffineRow decodes a row of one of MLX's formats: scale·code + bias, with a scale and a bias for each group.
func AppendAffineRow(row []float64, codes []byte, bits int, scales, biases []float32) []float64 {
	var values [256]float64
	size := len(codes) / len(scales)
	for group, scale := range scales {
		for code := range 1 << bits {
			values[code] = float64(scale)*float64(code) + float64(biases[group])
		}
		row = appendDecoded(row, codes[group*size:][:size], bits, &values)
	}
	return row
}

// AppendLadderRow decodes a row of Q4TiledP: (code − 8)·2^(low + rung·step), with a 5-bit rung for each 32 codes.
func AppendLadderRow(row []float64, codes, rungs []byte, low, step float64) []float64 {
	var values [256]float64
	for group := range len(codes) / 16 {
		scale := math.Exp2(low + field(rungs, 5, group)*step)
		for code := range 16 {
			values[code] = float64(code-8) * scale
		}
		row = appendDecoded(row, codes[group*16:][:16], 4, &values)
	}
	return row
}

// AppendInt8Row decodes a row of Q8_2f, code·scale·columnScale, or of Q8Row if columnScales is nil.
func AppendInt8Row(row []float64, codes []byte, scale float64, columnScales []float64) []float64 {
	for k, code := range codes {
		value := float64(int8(code)) * scale
		if columnScales != nil {
			value *= columnScales[k]
		}
		row = append(row, value)
	}
	return row
}
