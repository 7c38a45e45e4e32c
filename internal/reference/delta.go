package reference

import "math"

// Delta is one head of the gated delta rule.
type Delta struct {
	LogRate, StepBias float64
	// State is [key width][width]. Nil is a fresh one.
	State [][]float64
}

// Step takes one token, whose q and k are not yet normed, and returns its output.
func (d *Delta) Step(q, k, v []float64, a, b float64) []float64 {
	const epsilon = 1e-6
	q = Scale(q, 1/math.Sqrt((Dot(q, q)+epsilon)*float64(len(q))))
	k = Scale(k, 1/math.Sqrt(Dot(k, k)+epsilon))
	x := a + d.StepBias
	softplus := max(x, 0) + math.Log1p(math.Exp(-math.Abs(x)))
	alpha, beta := math.Exp(-math.Exp(d.LogRate)*softplus), 1/(1+math.Exp(-b))

	for len(d.State) < len(k) {
		d.State = append(d.State, make([]float64, len(v)))
	}
	for _, row := range d.State {
		for i := range row {
			row[i] *= alpha
		}
	}
	change := Scale(Add(v, Scale(d.read(k), -1)), beta)
	for key, row := range d.State {
		accumulate(row, k[key], change)
	}
	return d.read(q)
}

// read returns Stateᵀ·x.
func (d *Delta) read(x []float64) []float64 {
	sums := make([]float64, len(d.State[0]))
	for key, row := range d.State {
		accumulate(sums, x[key], row)
	}
	return sums
}
