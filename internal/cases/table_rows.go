package cases

import (
	"math"

	"github.com/weft/weft/hal"
)

var rowOps = family{
	check: []Case{
		{"add_norm", Norm{Rows: 64, Width: 1024, Residual: true, Weighted: true}},
		{"row_op_modulated", RowOp{Rows: 33, Width: 768, Weighted: true, Gate: 3, Scale: 3, Shift: 3, Factor: 0.25, Out: hal.F16}},
		{"row_op_layer_scale", RowOp{Rows: 33, Width: 256, Bias: true, LayerScale: true, Weighted: true, Out: hal.F16}},
		{"swiglu", SwiGLU{Rows: 64, Width: 1024}},
		{"situ", SwiGLU{Rows: 16, Width: 1024, Situ: true, GateSecond: true, Size: 10}},
		{"amax", Amax{Shape: []int{64, 1024}, X: hal.F16}},
		{"argmax", Argmax{Rows: 3, Width: 50000}},
		{"copy", Copy{Shape: []int{64, 1024}, From: hal.F32, To: hal.F16}},
	},
	edges: []Case{
		{"norm_one_column", Norm{Rows: 300, Width: 1}},
		{"norm_narrow", Norm{Rows: 77, Width: 48, Weighted: true, Scale: 0.25, View: panel}},
		{"norm_long", Norm{Rows: 2, Width: 20000, Residual: true, Weighted: true}},
		{"norm_outlier", Norm{Rows: 1, Width: 576, Outlier: 800, Weighted: true, Out: hal.F16}},
		{"norm_odd_views", Norm{Rows: 5, Width: 131, Residual: true, Weighted: true, Out: hal.F16, View: odd}},
		{"add", Norm{Rows: 3, Width: 1000, Residual: true, SkipNorm: true, View: comb}},
		{"row_op_everything", RowOp{Rows: 14, Width: 131, Bias: true, LayerScale: true, Weighted: true, Gate: 2, Scale: SharedVector, Shift: 5, Factor: 3, View: odd}},
		{"row_op_stray_indices", RowOp{Rows: 14, Width: 24, Gate: 5, Scale: 2, Shift: SharedVector, StrayIndices: true, View: panel}},
		{"row_op_long", RowOp{Rows: 5, Width: 8300, Gate: 3, Scale: 3, Shift: 3, StrayIndices: true}},
		{"row_op_norm_alone", RowOp{Rows: 3, Width: 64, SkipAdd: true, Weighted: true, Scale: SharedVector, Shift: SharedVector}},
		{"row_op_add_alone", RowOp{Rows: 3, Width: 1, SkipNorm: true, Gate: SharedVector}},
		{"swiglu_biased", SwiGLU{Rows: 5, Width: 64, Biased: true, Scale: 1.0 / 256, Size: 30, Out: hal.F16}},
		{"swiglu_biased_planes", SwiGLU{Rows: 5, Width: 7, Planes: true, Biased: true, Out: hal.F16, View: comb}},
		{"situ_near_zero", SwiGLU{Rows: 3, Width: 512, Situ: true, Size: 1e-4}},
		{"situ_extremes", SwiGLU{Rows: 3, Width: 512, Situ: true, Size: 100}},
		{"situ_odd_views", SwiGLU{Rows: 7, Width: 33, Situ: true, Biased: true, Scale: 0.5, In: hal.F16, Out: hal.F16, View: odd}},
		{"amax_last_of_many", Amax{Shape: []int{300001}, Last: -9}},
		{"amax_in_a_panel", Amax{Shape: []int{3, 50, 64}, X: hal.F16, Start: -7, View: panel}},
		{"amax_below_the_slot", Amax{Shape: []int{1}, Start: 77}},
		{"amax_nan", Amax{Shape: []int{5, 7}, X: hal.F16, Last: math.NaN(), View: odd}},
		{"amax_infinity", Amax{Shape: []int{7}, X: hal.F16, Last: math.Inf(-1), View: View{Offset: 130}}},
		{"amax_subnormals", Amax{Shape: []int{64}, X: hal.F16, Size: 1e-6}},
		{"swiglu_extremes", SwiGLU{Rows: 3, Width: 512, Size: 60}},
		{"swiglu_odd_views", SwiGLU{Rows: 7, Width: 33, Scale: 0.5, In: hal.F16, Out: hal.F16, View: odd}},
		{"argmax_one_column", Argmax{Rows: 2, Width: 1}},
		{"argmax_many_rows", Argmax{Rows: 300, Width: 2500, View: comb}},
		{"copy_2_bytes_in", Copy{Shape: []int{7}, From: hal.F16, To: hal.F16, Source: View{Offset: 3}, Target: View{Offset: 1}}},
		{"copy_260_bytes_in", Copy{Shape: []int{3, 5}, From: hal.F16, To: hal.F32, Source: View{Offset: 130}, Target: comb}},
		{"copy_to_bf16", Copy{Shape: []int{2, 3, 2, 3, 5}, From: hal.F32, To: hal.BF16, Target: odd}},
		{"copy_bytes", Copy{Shape: []int{3, 7}, From: hal.U8, To: hal.U8, Source: comb, Target: odd}},
		{"copy_past_f16", Copy{Shape: []int{500}, From: hal.BF16, To: hal.F16, Size: 6e4}},
		{"copy_below_f16", Copy{Shape: []int{500}, From: hal.F32, To: hal.F16, Size: 3e-5}},
	},
	benchmarks: []Case{
		{"row_op", RowOp{Rows: 4096, Width: 5376, Weighted: true, Gate: 3, Scale: 3, Shift: 3, Factor: 0.25, Out: hal.F16}},
		{"swiglu", SwiGLU{Rows: 1797, Width: 8192, Biased: true, Scale: 1.0 / 256, Out: hal.F16}},
		{"situ", SwiGLU{Rows: 2048, Width: 8192, Situ: true, GateSecond: true, Out: hal.F16}},
		{"amax", Amax{Shape: []int{4096, 14336}, X: hal.F16}},
	},
}
