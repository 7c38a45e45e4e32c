package cases

import "github.com/weft/weft/hal"

var rowOps = family{
	check: []Case{
		{"add_norm", Norm{Rows: 64, Width: 1024, Residual: true, Weighted: true}},
		{"swiglu", SwiGLU{Rows: 64, Width: 1024}},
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
		{"swiglu_extremes", SwiGLU{Rows: 3, Width: 512, Size: 60}},
		{"swiglu_odd_views", SwiGLU{Rows: 7, Width: 33, Scale: 0.5, In: hal.F16, Out: hal.F16, View: odd}},
		{"argmax_one_column", Argmax{Rows: 2, Width: 1}},
		{"argmax_many_rows", Argmax{Rows: 300, Width: 2500, View: comb}},
		{"copy_2_bytes_in", Copy{Shape: []int{7}, From: hal.F16, To: hal.F16, Source: View{Offset: 3}, Target: View{Offset: 1}}},
		{"copy_260_bytes_in", Copy{Shape: []int{3, 5}, From: hal.F16, To: hal.F32, Source: View{Offset: 130}, Target: comb}},
		{"copy_to_bf16", Copy{Shape: []int{2, 3, 2, 3, 5}, From: hal.F32, To: hal.BF16, Target: odd}},
		{"copy_past_f16", Copy{Shape: []int{500}, From: hal.BF16, To: hal.F16, Size: 6e4}},
		{"copy_below_f16", Copy{Shape: []int{500}, From: hal.F32, To: hal.F16, Size: 3e-5}},
	},
}
