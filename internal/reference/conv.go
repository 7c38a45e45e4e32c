package reference

import "slices"

// Convolve returns one token of a causal convolution: Σ_j taps[c][j] · window[j][c] for
// each channel c. The window holds an input for each tap, and the current token last.
func Convolve(window, taps [][]float64) []float64 {
	out := make([]float64, len(taps))
	for channel, weights := range taps {
		for j, weight := range weights {
			out[channel] += weight * window[j][channel]
		}
	}
	return out
}

// SiLU returns x ⊙ σ(x).
func SiLU(x []float64) []float64 { return SwiGLU(x, slices.Repeat([]float64{1}, len(x))) }
