package cases

import "github.com/weft/weft/kernels"

// Each width divides its stages differently among registers, shuffles and workgroup memory, so each has a row.
var hadamards = family{
	check: []Case{
		{"fwht_256", Hadamard{Rows: 50, Width: 256, Form: kernels.HadamardPremultiply, InPlace: true}},
		{"fwht_4096_gated", Hadamard{Rows: 2, Width: 4096, Form: kernels.HadamardUndo, OwnSigns: true, Gated: true}},
	},
	edges: []Case{
		{"fwht_32", Hadamard{Rows: 1001, Width: 32, Form: kernels.HadamardUndo, InPlace: true, View: panel}},
		{"fwht_64", Hadamard{Rows: 1, Width: 64}},
		{"fwht_128", Hadamard{Rows: 35, Width: 128, Form: kernels.HadamardUndo, Gated: true, View: panel}},
		{"fwht_512", Hadamard{Rows: 7, Width: 512, Form: kernels.HadamardUndo}},
		{"fwht_1024", Hadamard{Rows: 3, Width: 1024, Form: kernels.HadamardPremultiply, OwnSigns: true, InPlace: true, View: odd}},
		{"fwht_2048", Hadamard{Rows: 3, Width: 2048, InPlace: true}},
		{"fwht_odd_views", Hadamard{Rows: 5, Width: 128, Form: kernels.HadamardUndo, Gated: true, View: comb}},
	},
	benchmarks: []Case{
		// The transform keeps a row's length, so repeats in place still work on Gaussian data.
		{"fwht_256", Hadamard{Rows: 131072, Width: 256, Form: kernels.HadamardPremultiply, InPlace: true}},
	},
}
