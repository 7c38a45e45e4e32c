package sample

import "math"

// exp returns eˣ for x ≤ 0, to a relative error of 1e-8.
//
// math.Exp rounds differently from one processor to the next, which would change
// what a seed draws. The conversions here forbid fusing a product with a sum.
func exp(x float64) float64 {
	if x < -700 {
		return 0
	}
	// x = n ln 2 + r, with |r| ≤ ln 2 / 2.
	n := int64(float64(x*math.Log2E) - 0.5)
	r := x - float64(float64(n)*math.Ln2)

	// The Taylor series, in pairs of terms so that they can be computed side by side.
	r2 := float64(r * r)
	low := (1 + r) + float64(r2*(1.0/2+float64(r*(1.0/6))))
	high := (1.0/24 + float64(r*(1.0/120))) + float64(r2*(1.0/720+float64(r*(1.0/5040))))
	series := low + float64(float64(r2*r2)*high)
	return float64(series * math.Float64frombits(uint64(n+1023)<<52))
}
