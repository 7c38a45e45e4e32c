package cases

import "github.com/weft/weft/hal"

var normGates = family{
	check: []Case{
		{"norm_gate", NormGate{Rows: 50, Width: 128, Weighted: true}},
	},
	edges: []Case{
		{"norm_gate_one_column", NormGate{Rows: 300, Width: 1}},
		{"norm_gate_over_x", NormGate{Rows: 135, Width: 100, Weighted: true, Scale: 0.25, OverX: true, View: panel}},
		{"norm_gate_over_z", NormGate{Rows: 5, Width: 127, Weighted: true, OverZ: true, View: comb}},
		{"norm_gate_panel", NormGate{Rows: 51, Heads: 3, Width: 128, Weighted: true, View: panel}},
		{"norm_gate_long", NormGate{Rows: 2, Width: 20000, Weighted: true, OverX: true}},
		{"norm_gate_outlier", NormGate{Rows: 3, Width: 577, Weighted: true, Outlier: 800, Out: hal.F16, View: odd}},
	},
	benchmarks: []Case{
		{"norm_gate", NormGate{Rows: 262144, Width: 128, Weighted: true}},
	},
}
