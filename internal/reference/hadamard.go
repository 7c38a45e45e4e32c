package reference

import (
	"math"
	"math/bits"
)

// Hadamard returns H·x, where H[i, j] = (−1)^popcount(i AND j)/√len(x).
func Hadamard(x []float64) []float64 {
	out := make([]float64, len(x))
	for i := range out {
		for j, value := range x {
			out[i] += float64(1-2*(bits.OnesCount(uint(i&j))%2)) * value
		}
	}
	return Scale(out, 1/math.Sqrt(float64(len(x))))
}

// StandardSigns returns the first of the 512 standard signs of the Hadamard transform.
func StandardSigns(count int) []float64 {
	const negative = "" +
		"\xa7\x3b\x91\xf4\x6d\xc2\x58\x0e\xb3\x7f\x24\xd6\x89\x45\xea\x1c" +
		"\x63\xaf\xd8\x52\x97\x0b\xe1\x3d\x76\xc4\x19\xfe\x4a\x85\x2c\xdb" +
		"\xd3\x4e\xa8\x17\x9c\x5b\xe6\x31\x72\xb9\x0d\xf5\x43\x8a\x6e\xc7" +
		"\x58\x2f\x94\xe1\xb6\x3d\x0a\x7c\xc5\x61\xd8\x4f\xa3\x97\x1e\x85"
	signs := make([]float64, count)
	for j := range signs {
		signs[j] = math.Pow(-1, float64(negative[j/8]>>(j%8)&1))
	}
	return signs
}

// SigmoidGate returns x ⊙ σ(gate).
func SigmoidGate(x, gate []float64) []float64 {
	out := make([]float64, len(x))
	for i, g := range gate {
		out[i] = x[i] / (1 + math.Exp(-g))
	}
	return out
}
