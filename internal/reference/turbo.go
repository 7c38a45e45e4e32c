package reference

import (
	"math"
	"slices"
)

// Turbo is the TurboQuant format with codes of 4 or 8 bits.
type Turbo struct{ Bits int }

var positiveCentroids = map[int][]float64{
	4: {
		0.1283950, 0.3880483, 0.6567591, 0.9423405, 1.2562312, 1.6180464, 2.0690172, 2.7325896,
	},
	8: {
		0.0135717, 0.0407151, 0.0678584, 0.0950019, 0.1221453, 0.1492888, 0.1764324, 0.2035761,
		0.2307198, 0.2578636, 0.2850076, 0.3121517, 0.3392960, 0.3664405, 0.3935852, 0.4207301,
		0.4478753, 0.4750208, 0.5021667, 0.5293129, 0.5564596, 0.5836067, 0.6107544, 0.6379027,
		0.6650517, 0.6922014, 0.7193520, 0.7465035, 0.7736561, 0.8008098, 0.8279648, 0.8551212,
		0.8822793, 0.9094390, 0.9366008, 0.9637647, 0.9909310, 1.0180999, 1.0452718, 1.0724469,
		1.0996255, 1.1268081, 1.1539951, 1.1811868, 1.2083838, 1.2355865, 1.2627956, 1.2900118,
		1.3172356, 1.3444678, 1.3717093, 1.3989610, 1.4262237, 1.4534986, 1.4807869, 1.5080897,
		1.5354084, 1.5627445, 1.5900996, 1.6174755, 1.6448739, 1.6722970, 1.6997469, 1.7272261,
		1.7547372, 1.7822828, 1.8098662, 1.8374904, 1.8651592, 1.8928763, 1.9206458, 1.9484722,
		1.9763603, 2.0043154, 2.0323430, 2.0604493, 2.0886408, 2.1169245, 2.1453081, 2.1737998,
		2.2024086, 2.2311440, 2.2600165, 2.2890372, 2.3182184, 2.3475732, 2.3771157, 2.4068614,
		2.4368270, 2.4670306, 2.4974918, 2.5282321, 2.5592748, 2.5906452, 2.6223710, 2.6544825,
		2.6870129, 2.7199985, 2.7534795, 2.7874999, 2.8221086, 2.8573596, 2.8933131, 2.9300362,
		2.9676040, 3.0061011, 3.0456229, 3.0862780, 3.1281899, 3.1715011, 3.2163758, 3.2630056,
		3.3116156, 3.3624729, 3.4158977, 3.4722785, 3.5320936, 3.5959415, 3.6645851, 3.7390194,
		3.8205780, 3.9111092, 4.0132856, 4.1311907, 4.2715508, 4.4467193, 4.6836997, 5.0652659,
	},
}

// Centroid returns what a code stands for.
func (t Turbo) Centroid(code int) float64 {
	positive := positiveCentroids[t.Bits]
	if code < len(positive) {
		return -positive[len(positive)-1-code]
	}
	return positive[code-len(positive)]
}

// Code returns the number of midpoints between centroids that lie below u.
func (t Turbo) Code(u float64) (code int) {
	for code+1 < 1<<t.Bits && (t.Centroid(code)+t.Centroid(code+1))/2 < u {
		code++
	}
	return code
}

// Premultiply returns H·(s ⊙ x) with the standard signs s.
func Premultiply(x []float64) []float64 { return Hadamard(Multiply(x, StandardSigns(len(x)))) }

// Undo is the inverse of Premultiply.
func Undo(r []float64) []float64 { return Multiply(Hadamard(r), StandardSigns(len(r))) }

// Standardise returns the values that a head's codes approximate, and its norms.
func (Turbo) Standardise(x []float64) (u, norms []float64) {
	for part := range slices.Chunk(Premultiply(x), 256) {
		norm, factor := math.Sqrt(Dot(part, part)), math.Sqrt(float64(len(part)))
		if len(x) == 512 {
			norm, factor = norm/16, 1
		}
		if norm <= 1e-10 {
			u = append(u, make([]float64, len(part))...)
		} else {
			u = append(u, Scale(part, factor/norm)...)
		}
		norms = append(norms, norm)
	}
	return u, norms
}

// Encode returns the codes and the norms of a head.
func (t Turbo) Encode(x []float64) (codes []int, norms []float64) {
	u, norms := t.Standardise(x)
	for _, value := range u {
		codes = append(codes, t.Code(value))
	}
	return codes, norms
}

// Decode returns the head that codes and norms stand for, still rotated. Undo takes it back.
func (t Turbo) Decode(codes []int, norms []float64) []float64 {
	r := make([]float64, len(codes))
	for i, code := range codes {
		if len(codes) == 512 {
			r[i] = t.Centroid(code) * norms[i/256]
		} else {
			r[i] = t.Centroid(code) * norms[0] / math.Sqrt(float64(len(codes)))
		}
	}
	return r
}

// Stored returns what a cache makes of a head: x encoded, decoded and rotated back.
func (t Turbo) Stored(x []float64) []float64 { return Undo(t.Decode(t.Encode(x))) }

// Pack returns the bytes of a head's codes. Of two in a byte, the first is in the low bits.
func (t Turbo) Pack(codes []int) []float64 {
	bytes := make([]float64, len(codes)*t.Bits/8)
	for i, code := range codes {
		bytes[i*t.Bits/8] += float64(code << (i * t.Bits % 8))
	}
	return bytes
}

// Unpack returns the codes that Pack was given.
func (t Turbo) Unpack(bytes []float64) (codes []int) {
	for _, value := range bytes {
		if t.Bits == 4 {
			codes = append(codes, int(value)%16, int(value)/16)
		} else {
			codes = append(codes, int(value))
		}
	}
	return codes
}
