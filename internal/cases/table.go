package cases

import (
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/quant"
)

var (
	panel = View{Offset: 8, Gap: 24} // aligned, with gaps
	odd   = View{Offset: 1, Gap: 3}  // aligned for nothing
	comb  = View{Offset: 3, Step: 2}
)

// SelfTest is what a device must get right to be opened. It touches each optional feature.
var SelfTest = []Case{
	{"matmul_vector", MatMul{M: 1, Matrix: Matrix{N: 64, K: 128}}},
	{"matmul_batch", MatMul{M: 5, Matrix: Matrix{N: 64, K: 128}}},
	{"matmul_prompt", MatMul{M: 33, Matrix: Matrix{N: 64, K: 128}}},
	{"attention", Attention{Queries: 20, Keys: 40, Heads: 1, KeyHeads: 1, Width: 16, Causal: true}},
	{"norm", Norm{Rows: 2, Width: 256, Weighted: true, Out: hal.F16}},
}

// MetalSelfTest adds the other kernels of a decoder and a chain, since Apple's compiler might refuse any one of them.
var MetalSelfTest = slices.Concat(SelfTest, []Case{
	{"matmul_few", MatMul{M: 3, Matrix: Matrix{N: 64, K: 128}}}, // splits its tokens there; elsewhere it is matmul_batch again
	{"matmul_dense", MatMul{M: 1, Matrix: Matrix{N: 64, K: 128, Format: quant.BF16}}},
	{"attention_decode", Attention{Queries: 1, Keys: 200, Positions: []int{150}, Heads: 2, KeyHeads: 1, Width: 64, Causal: true}},
	{"rotate_in_place", Rotate{Tokens: 2, Heads: 2, Width: 64, Pairs: 32, Norm: true, Weighted: true, InPlace: true}},
	{"qkv", QKV{Tokens: 2, Heads: 1, Width: 64, Pairs: 24, Norm: true, Weighted: true, Type: hal.F16}},
	{"swiglu", SwiGLU{Rows: 2, Width: 64}},
	{"amax", Amax{Shape: []int{2, 64}, X: hal.F16}},
	{"embed", Embed{Tokens: 2, Matrix: Matrix{N: 64, K: 128}}},
	{"argmax", Argmax{Rows: 1, Width: 500}},
	{"copy", Copy{Shape: []int{7}, From: hal.F32, To: hal.F16, Target: odd}},
})

// family is the rows of the table for related kernels.
type family struct {
	check      []Case // each kernel, and each of its paths
	edges      []Case
	benchmarks []Case
}

var all = join(matMuls, attentions, turbos, rowOps, normGates, hadamards, scans, deltas, convs, logProbabilities)

func join(families ...family) (joined family) {
	for _, f := range families {
		joined.check = append(joined.check, f.check...)
		joined.edges = append(joined.edges, f.edges...)
		joined.benchmarks = append(joined.benchmarks, f.benchmarks...)
	}
	return joined
}

var (
	// Check is the kernel cases of `weft check`.
	Check = all.check
	// Parity is what every backend is tested on: Check, and the edges.
	Parity = slices.Concat(all.check, all.edges)
	// Benchmarks is the kernel cases of `weft bench`.
	Benchmarks = all.benchmarks
)
