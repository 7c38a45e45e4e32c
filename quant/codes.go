package quant

import (
	"encoding/binary"
	"math"
)

// codeSteps holds each byte as a float, which is faster to load than to convert.
var codeSteps = func() (steps [256]float32) {
	for code := range steps {
		steps[code] = float32(code)
	}
	return steps
}()

// affineWeight rounds twice. The conversion forbids a fused multiply-add, so all CPUs agree.
func affineWeight(scale, steps, bias float32) float32 { return float32(scale*steps) + bias }

// nibbleValues holds the weight that each 4-bit code of a group stands for.
type nibbleValues [16]float32

func (v *nibbleValues) fill(scale, bias float32) {
	for code := range v {
		v[code] = affineWeight(scale, codeSteps[code], bias)
	}
}

// decode fills weights, whose length is a multiple of 8, from the first codes.
func (v *nibbleValues) decode(weights []float32, codes []byte) {
	for ; len(weights) >= 8 && len(codes) >= 4; weights, codes = weights[8:], codes[4:] {
		word := binary.LittleEndian.Uint32(codes)
		weights[0] = v[word&15]
		weights[1] = v[word>>4&15]
		weights[2] = v[word>>8&15]
		weights[3] = v[word>>12&15]
		weights[4] = v[word>>16&15]
		weights[5] = v[word>>20&15]
		weights[6] = v[word>>24&15]
		weights[7] = v[word>>28]
	}
}

// packNibbles fills packed from codes of a byte each. Both may start at the same place.
func packNibbles(packed, codes []byte) {
	for i := range packed {
		packed[i] = codes[2*i] | codes[2*i+1]<<4
	}
}

// nearestIn rounds steps, which is no NaN, to an integer from least to most. Ties go to the even one.
func nearestIn(steps float32, least, most int) int {
	const bound = 1 << 20 // keeps the conversion defined
	nearest := math.RoundToEven(float64(steps))
	if math.Abs(nearest) > bound {
		nearest = math.Copysign(bound, nearest)
	}
	return min(max(int(nearest), least), most)
}
