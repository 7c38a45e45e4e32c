package cases

import (
	"github.com/weft/weft/hal"
	"github.com/weft/weft/quant"
)

func benchMatMul(tokens int) MatMul { return MatMul{M: tokens, Matrix: Matrix{N: 14336, K: 4096}} }

var matMuls = family{
	check: []Case{
		{"matmul_affine4_m1", MatMul{M: 1, Matrix: Matrix{N: 1024, K: 1024}}},
		{"matmul_affine4_m3", MatMul{M: 3, Matrix: Matrix{N: 256, K: 512}, Bias: true}},
		{"matmul_affine4_m8", MatMul{M: 8, Matrix: Matrix{N: 1024, K: 1024}}},
		{"matmul_affine4_m128", MatMul{M: 128, Matrix: Matrix{N: 256, K: 512}}},
		{"matmul_affine4_rows", MatMul{M: 3, Matrix: Matrix{N: 100, K: 512, Scales: quant.F16}}},
		{"matmul_f16", MatMul{M: 50, Matrix: Matrix{N: 200, K: 300, Format: quant.F16}, Bias: true}},
		{"matmul_bf16", MatMul{M: 1, Matrix: Matrix{N: 512, K: 512, Format: quant.BF16}}},
		{"matmul_f32", MatMul{M: 50, Matrix: Matrix{N: 128, K: 256, Format: quant.F32}}},
		{"embed", Embed{Tokens: 64, Matrix: Matrix{N: 512, K: 256}}},
	},
	edges: []Case{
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
	},
	benchmarks: []Case{
		{"matmul_affine4_m1", benchMatMul(1)},
		{"matmul_affine4_m8", benchMatMul(8)},
		{"matmul_affine4_m64", benchMatMul(64)},
		{"matmul_affine4_m512", benchMatMul(512)},
		{"matmul_affine4_m4096", benchMatMul(4096)},
	},
}
