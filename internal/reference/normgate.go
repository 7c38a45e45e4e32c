package reference

// NormGate returns Norm(x, weight, epsilon) ⊙ silu(z).
func NormGate(x, z, weight []float64, epsilon float64) []float64 {
	return SwiGLU(z, Norm(x, weight, epsilon))
}
