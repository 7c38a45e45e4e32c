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

// MetalSelfTest adds the other kernels of a decoder, since Apple's compiler might refuse any one of them.
var MetalSelfTest = slices.Concat(SelfTest, []Case{
	{"matmul_few", MatMul{M: 3, Matrix: Matrix{N: 64, K: 128}}}, // splits its tokens there; elsewhere it is matmul_batch again
	{"matmul_dense", MatMul{M: 1, Matrix: Matrix{N: 64, K: 128, Format: quant.BF16}}},
	{"attention_decode", Attention{Queries: 1, Keys: 200, Positions: []int{150}, Heads: 2, KeyHeads: 1, Width: 64, Causal: true}},
	{"rotate_in_place", Rotate{Tokens: 2, Heads: 2, Width: 64, Pairs: 32, Norm: true, Weighted: true, InPlace: true}},
	{"swiglu", SwiGLU{Rows: 2, Width: 64}},
	{"embed", Embed{Tokens: 2, Matrix: Matrix{N: 64, K: 128}}},
	{"argmax", Argmax{Rows: 1, Width: 500}},
	{"copy", Copy{Shape: []int{7}, From: hal.F32, To: hal.F16, Target: odd}},
})

// Check is what `weft check` runs: each kernel, and each of its paths.
var Check = []Case{
	{"matmul_affine4_m1", MatMul{M: 1, Matrix: Matrix{N: 1024, K: 1024}}},
	{"matmul_affine4_m3", MatMul{M: 3, Matrix: Matrix{N: 256, K: 512}, Bias: true}},
	{"matmul_affine4_m8", MatMul{M: 8, Matrix: Matrix{N: 1024, K: 1024}}},
	{"matmul_affine4_m128", MatMul{M: 128, Matrix: Matrix{N: 256, K: 512}}},
	{"matmul_affine4_rows", MatMul{M: 3, Matrix: Matrix{N: 100, K: 512, Scales: quant.F16}}},
	{"matmul_f16", MatMul{M: 50, Matrix: Matrix{N: 200, K: 300, Format: quant.F16}, Bias: true}},
	{"matmul_bf16", MatMul{M: 1, Matrix: Matrix{N: 512, K: 512, Format: quant.BF16}}},
	{"matmul_f32", MatMul{M: 50, Matrix: Matrix{N: 128, K: 256, Format: quant.F32}}},
	{"attention_full", Attention{Queries: 100, Keys: 100, Heads: 2, KeyHeads: 2, Width: 64}},
	{"attention_causal", Attention{Queries: 70, Keys: 150, Heads: 4, KeyHeads: 2, Width: 128, Causal: true}},
	{"attention_decode", Attention{Queries: 1, Keys: 1024, Positions: []int{700}, Heads: 8, KeyHeads: 4, Width: 128, Causal: true}},
	{"add_norm", Norm{Rows: 64, Width: 1024, Residual: true, Weighted: true}},
	{"rotate", Rotate{Tokens: 64, Heads: 8, Width: 128, Pairs: 64, Norm: true, Weighted: true}},
	{"rotate_in_place", Rotate{Tokens: 64, Heads: 8, Width: 64, Pairs: 32, InPlace: true}},
	{"append", Rotate{Tokens: 7, Cache: 32, Positions: []int{11}, Heads: 4, Width: 64, Pairs: 32}},
	{"swiglu", SwiGLU{Rows: 64, Width: 1024}},
	{"embed", Embed{Tokens: 64, Matrix: Matrix{N: 512, K: 256}}},
	{"argmax", Argmax{Rows: 3, Width: 50000}},
	{"copy", Copy{Shape: []int{64, 1024}, From: hal.F32, To: hal.F16}},
}

// Parity is what every backend is tested on: Check, and the edges.
var Parity = slices.Concat(Check, matMulEdges, attentionEdges, rowEdges)

var matMulEdges = []Case{
	{"matmul_one_output", MatMul{M: 1, Matrix: Matrix{N: 1, K: 64}}},
	{"matmul_four_outputs", MatMul{M: 50, Matrix: Matrix{N: 4, K: 192}, View: panel}},
	{"matmul_35_outputs", MatMul{M: 1, Matrix: Matrix{N: 35, K: 1088}, Bias: true, Multiplier: 0.5}},
	{"matmul_one_group_past_a_tile", MatMul{M: 50, Matrix: Matrix{N: 128, K: 320}}},
	{"matmul_two_tokens", MatMul{M: 2, Matrix: Matrix{N: 192, K: 2112}}},
	{"matmul_17_tokens", MatMul{M: 17, Matrix: Matrix{N: 64, K: 576}, Bias: true, Multiplier: -3, View: panel}},
	{"matmul_32_tokens_in_f16", MatMul{M: 32, Matrix: Matrix{N: 128, K: 64}, X: hal.F16, Y: hal.F16, View: odd}},
	{"matmul_inputs_in_bf16", MatMul{M: 11, Matrix: Matrix{N: 128, K: 256}, XInBF16: true}},
	{"matmul_precise", MatMul{M: 13, Matrix: Matrix{N: 128, K: 192}, Precise: true, Bias: true, Multiplier: 3, View: panel}},
	{"matmul_few_inputs_past_f16", MatMul{M: 7, Matrix: Matrix{N: 64, K: 192}, XSize: 1e20, Multiplier: 1e-9}},
	{"matmul_many_tokens", MatMul{M: 261, Matrix: Matrix{N: 320, K: 192}}},
	{"matmul_f32_scales", MatMul{M: 5, Matrix: Matrix{N: 67, K: 192, Scales: quant.F32}}},
	{"matmul_f16_scales", MatMul{M: 1, Matrix: Matrix{N: 67, K: 192, Scales: quant.F16}}},
	{"matmul_one_input", MatMul{M: 3, Matrix: Matrix{N: 9, K: 1, Format: quant.F32}}},
	{"matmul_odd_views", MatMul{M: 30, Matrix: Matrix{N: 35, K: 77, Format: quant.F16}, X: hal.F16, Y: hal.F16, Bias: true, View: odd}},
	{"matmul_combed_views", MatMul{M: 1, Matrix: Matrix{N: 35, K: 77, Format: quant.F16}, Bias: true, View: comb}},
	{"matmul_f16_in_and_out", MatMul{M: 1, Matrix: Matrix{N: 64, K: 256}, X: hal.F16, Y: hal.F16, View: panel}},
	{"matmul_bf16_batch", MatMul{M: 140, Matrix: Matrix{N: 150, K: 200, Format: quant.BF16}}},
	{"matmul_inputs_past_f16", MatMul{M: 50, Matrix: Matrix{N: 128, K: 320}, XSize: 1e9}},
	{"matmul_inputs_below_f16", MatMul{M: 50, Matrix: Matrix{N: 128, K: 320}, XSize: 1e-12}},
	{"matmul_sums_past_f16", MatMul{M: 50, Matrix: Matrix{N: 128, K: 320, Size: 100}, XSize: 300}},
	{"matmul_bf16_past_f16", MatMul{M: 30, Matrix: Matrix{N: 40, K: 128, Format: quant.BF16, Size: 1e5}}},
	{"matmul_bf16_below_f16", MatMul{M: 30, Matrix: Matrix{N: 40, K: 128, Format: quant.BF16, Size: 1e-7}}},
	{"matmul_scales_past_f16", MatMul{M: 8, Matrix: Matrix{N: 64, K: 128, Size: 1e5}}},
	{"matmul_scales_below_f16", MatMul{M: 8, Matrix: Matrix{N: 64, K: 128, Size: 1e-6}}},
	{"embed_dense", Embed{Tokens: 9, Matrix: Matrix{N: 101, K: 50, Format: quant.BF16}, View: odd}},
	{"embed_affine4_rows", Embed{Tokens: 1, Matrix: Matrix{N: 101, K: 192}}},
}

var attentionEdges = []Case{
	{"attention_batches", Attention{Sequences: 3, Queries: 33, Keys: 65, Heads: 2, KeyHeads: 1, Width: 64, View: panel}},
	{"attention_wide", Attention{Queries: 40, Keys: 40, Heads: 2, KeyHeads: 1, Width: 256, Causal: true}},
	{"attention_narrow", Attention{Queries: 9, Keys: 130, Heads: 3, KeyHeads: 3, Width: 24, Scale: 0.7}},
	{"attention_odd_views", Attention{Queries: 6, Keys: 5, Heads: 2, KeyHeads: 1, Width: 13, Q: hal.F16, Out: hal.F16, View: odd}},
	{"attention_queries_without_keys", Attention{Queries: 150, Keys: 10, Heads: 1, KeyHeads: 1, Width: 16, Causal: true}},
	{"attention_stale_cache", Attention{Sequences: 2, Queries: 21, Keys: 200, Positions: []int{0, 107}, Heads: 2, KeyHeads: 1, Width: 64, Causal: true}},
	{"attention_past_the_cache", Attention{Sequences: 2, Queries: 21, Keys: 200, Positions: []int{190, 500}, Heads: 2, KeyHeads: 1, Width: 64, Causal: true}},
	{"attention_queries_past_f16", Attention{Queries: 20, Keys: 70, Heads: 1, KeyHeads: 1, Width: 16, Causal: true, QSize: 1e5, Scale: 2e-6}},
	{"attention_queries_below_f16", Attention{Queries: 20, Keys: 70, Heads: 1, KeyHeads: 1, Width: 16, Causal: true, QSize: 1e-7, Scale: 2e6}},
	{"attention_products_past_f16", Attention{Queries: 20, Keys: 70, Heads: 1, KeyHeads: 1, Width: 16, Causal: true, Q: hal.F16, QSize: 300, KSize: 300}},
	{"attention_huge_scores", Attention{Queries: 20, Keys: 170, Heads: 1, KeyHeads: 1, Width: 16, Causal: true, Q: hal.F16, QSize: 1e4, KSize: 1e4}},
	{"decode_huge_scores", Attention{Queries: 4, Keys: 300, Heads: 2, KeyHeads: 2, Width: 8, Causal: true, QSize: 1e4, KSize: 1e4}},
	{"decode_first_token", Attention{Queries: 1, Keys: 1024, Positions: []int{0}, Heads: 8, KeyHeads: 4, Width: 128, Causal: true}},
	{"decode_full_cache", Attention{Queries: 1, Keys: 1024, Positions: []int{1023}, Heads: 8, KeyHeads: 4, Width: 128, Causal: true}},
	{"decode_batches", Attention{Sequences: 2, Queries: 3, Keys: 300, Positions: []int{290, 5}, Heads: 9, KeyHeads: 3, Width: 64, Causal: true, View: panel}},
	{"decode_past_the_cache", Attention{Sequences: 2, Queries: 3, Keys: 300, Positions: []int{298, 300}, Heads: 9, KeyHeads: 3, Width: 64, Causal: true}},
	{"decode_wide", Attention{Queries: 1, Keys: 77, Heads: 8, KeyHeads: 1, Width: 256, Q: hal.F16, Out: hal.F16}},
	{"decode_width_80", Attention{Queries: 2, Keys: 9000, Heads: 1, KeyHeads: 1, Width: 80}},
	{"decode_queries_without_keys", Attention{Queries: 4, Keys: 2, Heads: 2, KeyHeads: 2, Width: 8, Causal: true}},
	{"rotate_in_place_in_a_panel", Rotate{Sequences: 2, Tokens: 5, Positions: []int{3, 9000}, Heads: 3, Width: 64, Pairs: 32, InPlace: true, X: hal.F16, View: panel}},
	{"rotate_part_of_a_head", Rotate{Tokens: 9, Heads: 2, Width: 256, Pairs: 27, Norm: true, Scale: 0.125}},
	{"rotate_norm_alone", Rotate{Tokens: 3, Heads: 5, Width: 80, Norm: true, Weighted: true, Out: hal.F16}},
	{"rotate_odd_views", Rotate{Tokens: 4, Heads: 3, Width: 10, Pairs: 5, Norm: true, Weighted: true, View: odd}},
	{"append_values", Rotate{Tokens: 1, Cache: 9, Positions: []int{8}, Heads: 2, Width: 128}},
	{"append_past_the_end", Rotate{Sequences: 2, Tokens: 4, Cache: 6, Positions: []int{4, 1}, Heads: 2, Width: 6, Pairs: 3, View: odd}},
	{"append_more_than_the_cache", Rotate{Tokens: 5, Cache: 3, Positions: []int{1}, Heads: 2, Width: 128}},
}

var rowEdges = []Case{
	{"norm_one_column", Norm{Rows: 300, Width: 1}},
	{"norm_narrow", Norm{Rows: 77, Width: 48, Weighted: true, Scale: 0.25, View: panel}},
	{"norm_long", Norm{Rows: 2, Width: 20000, Residual: true, Weighted: true}},
	{"norm_outlier", Norm{Rows: 1, Width: 576, Outlier: 800, Weighted: true, Out: hal.F16}},
	{"norm_odd_views", Norm{Rows: 5, Width: 131, Residual: true, Weighted: true, Out: hal.F16, View: odd}},
	{"add", Norm{Rows: 3, Width: 1000, Residual: true, SkipNorm: true, View: comb}},
	{"swiglu_extremes", SwiGLU{Rows: 3, Width: 512, Size: 60}},
	{"swiglu_odd_views", SwiGLU{Rows: 7, Width: 33, Scale: 0.5, In: hal.F16, Out: hal.F16, View: odd}},
	{"argmax_one_column", Argmax{Rows: 2, Width: 1}},
	{"argmax_many_rows", Argmax{Rows: 300, Width: 2500, View: comb}},
	{"copy_2_bytes_in", Copy{Shape: []int{7}, From: hal.F16, To: hal.F16, Source: View{Offset: 3}, Target: View{Offset: 1}}},
	{"copy_260_bytes_in", Copy{Shape: []int{3, 5}, From: hal.F16, To: hal.F32, Source: View{Offset: 130}, Target: comb}},
	{"copy_to_bf16", Copy{Shape: []int{2, 3, 2, 3, 5}, From: hal.F32, To: hal.BF16, Target: odd}},
	{"copy_past_f16", Copy{Shape: []int{500}, From: hal.BF16, To: hal.F16, Size: 6e4}},
	{"copy_below_f16", Copy{Shape: []int{500}, From: hal.F32, To: hal.F16, Size: 3e-5}},
}

func benchMatMul(tokens int) MatMul { return MatMul{M: tokens, Matrix: Matrix{N: 14336, K: 4096}} }

// Benchmarks is the kernel cases of `weft bench`.
var Benchmarks = []Case{
	{"matmul_affine4_m1", benchMatMul(1)},
	{"matmul_affine4_m8", benchMatMul(8)},
	{"matmul_affine4_m64", benchMatMul(64)},
	{"matmul_affine4_m512", benchMatMul(512)},
	{"matmul_affine4_m4096", benchMatMul(4096)},
	{"attention_full", Attention{Queries: 4096, Keys: 4096, Heads: 32, KeyHeads: 32, Width: 128}},
	{"attention_causal", Attention{Queries: 4096, Keys: 4096, Heads: 32, KeyHeads: 8, Width: 128, Causal: true}},
	{"attention_d64", Attention{Sequences: 8, Queries: 1024, Keys: 1024, Heads: 16, KeyHeads: 16, Width: 64}},
	{"attention_decode", Attention{Queries: 1, Keys: 8192, Heads: 32, KeyHeads: 8, Width: 128}},
}
