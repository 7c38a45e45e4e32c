package kernels

import (
	"math"

	"github.com/weft/weft/internal/simd"
)

// Arithmetic that the CPU forms of several operations share.

func fill(values []float32, value float32) {
	for i := range values {
		values[i] = value
	}
}

// dot sums in four chains, which is faster and rounds less than one.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	b = b[:len(a)]
	for len(a) >= 4 && len(b) >= 4 {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
		a, b = a[4:], b[4:]
	}
	for i, value := range a {
		s0 += value * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}

// addScaled adds factor · values, which may be nil or longer, to sums.
func addScaled(sums []float32, factor float32, values []float32) {
	for i, value := range values[:min(len(sums), len(values))] {
		sums[i] += factor * value
	}
}

// multiplyBy multiplies values by offset + factors, which may be longer. Nil factors change nothing.
func multiplyBy(values []float32, offset float32, factors []float32) {
	for i, factor := range factors[:min(len(values), len(factors))] {
		values[i] *= offset + factor
	}
}

// scaleRow sets out = factor · values ⊙ weight, where weight may be nil.
func scaleRow(out, values []float32, factor float32, weight []float32) {
	if out = out[:len(values)]; weight == nil {
		simd.Scale(out, values, factor)
	} else {
		simd.Multiply(out, values, weight, factor)
	}
}

func inverseRMS(values []float32, epsilon float32) float32 {
	var s0, s1, s2, s3 float64
	left := values
	for ; len(left) >= 4; left = left[4:] {
		a, b, c, d := float64(left[0]), float64(left[1]), float64(left[2]), float64(left[3])
		s0, s1, s2, s3 = s0+a*a, s1+b*b, s2+c*c, s3+d*d
	}
	for _, value := range left {
		s0 += float64(value) * float64(value)
	}
	squares := (s0 + s1) + (s2 + s3)
	return float32(1 / math.Sqrt(squares/float64(len(values))+float64(epsilon)))
}

func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(-float64(x)))) }

// gateRow multiplies values by the sigmoid of gates, which may be longer, or be the values.
func gateRow(values, gates []float32) {
	powers := borrowRow(len(values))
	defer powers.giveBack()
	copy(powers.values, gates[:len(values)])
	simd.Exp2(powers.values, 0, -math.Log2E)
	for i, power := range powers.values {
		values[i] /= 1 + power
	}
}
