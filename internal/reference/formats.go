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

// AffineRow decodes a row of one of MLX's formats: scale·code + bias, with a scale and a bias for each group.
func AffineRow(codes []byte, bits int, scales, biases []float64) []float64 {
	row := make([]float64, 8*len(codes)/bits)
	size := len(row) / len(scales)
	for group, scale := range scales {
		for k := group * size; k < (group+1)*size; k++ {
			row[k] = scale*field(codes, bits, k) + biases[group]
		}
	}
	return row
}

// LadderRow decodes a row of Q4TiledP: (code − 8)·2^(low + rung·step), with a 5-bit rung for each 32 codes.
func LadderRow(codes, rungs []byte, low, step float64) []float64 {
	row := make([]float64, 2*len(codes))
	for group := range len(row) / 32 {
		scale := math.Exp2(low + field(rungs, 5, group)*step)
		for k := group * 32; k < (group+1)*32; k++ {
			row[k] = (field(codes, 4, k) - 8) * scale
		}
	}
	return row
}

// Int8Row decodes a row of Q8_2f, code·scale·columnScale, or of Q8Row if columnScales is nil.
func Int8Row(codes []byte, scale float64, columnScales []float64) []float64 {
	row := make([]float64, len(codes))
	for k, code := range codes {
		row[k] = float64(int8(code)) * scale
	}
	for k, columnScale := range columnScales {
		row[k] *= columnScale
	}
	return row
}
