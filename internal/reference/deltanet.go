package reference

import (
	"slices"

	"github.com/weft/weft/internal/parallel"
)

// DeltaNet is the mixer of a block, between its two projections.
type DeltaNet struct {
	KeyHeads, ValueHeads, KeyWidth, ValueWidth int
	Taps                                       [][]float64 // [channels][taps]
	LogRate, StepBias, Norm                    []float64
	Epsilon                                    float64
}

// Mix returns the gated heads of each token of a sequence, whose rows hold q, k, v, z, a and b.
func (d DeltaNet) Mix(rows [][]float64) [][]float64 {
	keys, channels := d.KeyHeads*d.KeyWidth, len(d.Taps)
	taps := len(d.Taps[0])
	padded := slices.Concat(slices.Repeat([][]float64{make([]float64, channels)}, taps-1), rows)
	convolved := eachRow(rows, func(t int, _ []float64) []float64 { return SiLU(Convolve(padded[t:t+taps], d.Taps)) })

	out := eachRow(rows, func(int, []float64) []float64 { return make([]float64, d.ValueHeads*d.ValueWidth) })
	parallel.For(d.ValueHeads, func(h int) {
		head := Delta{LogRate: d.LogRate[h], StepBias: d.StepBias[h]}
		key, value := h/(d.ValueHeads/d.KeyHeads)*d.KeyWidth, h*d.ValueWidth
		for t, c := range convolved {
			q, k, v := c[key:][:d.KeyWidth], c[keys+key:][:d.KeyWidth], c[2*keys+value:][:d.ValueWidth]
			z, ab := rows[t][channels+value:][:d.ValueWidth], rows[t][channels+len(out[t]):]
			copy(out[t][value:], NormGate(head.Step(q, k, v, ab[h], ab[d.ValueHeads+h]), z, d.Norm, d.Epsilon))
		}
	})
	return out
}
