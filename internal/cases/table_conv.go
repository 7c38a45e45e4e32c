package cases

import "github.com/weft/weft/kernels"

var convs = family{
	check: []Case{
		{"causal_conv", Conv{Sequences: 2, Tokens: 50, Channels: 384, Taps: 4, SiLU: true, State: true, Positions: []int{0, 9}, View: panel}},
	},
	edges: []Case{
		{"causal_conv_step", Conv{Sequences: 3, Tokens: 1, Channels: 1100, Taps: 4, SiLU: true, State: true, Positions: []int{1, 0, 700}}},
		{"causal_conv_odd_views", Conv{Sequences: 2, Tokens: 2, Channels: 35, Taps: 4, SiLU: true, State: true, Positions: []int{5, 0}, View: odd}},
		{"causal_conv_pieces", Conv{Tokens: 256, Channels: 8, Taps: 4, SiLU: true, State: true, Positions: []int{0}, Cuts: []int{1, 64, 129}}},
		{"causal_conv_token_by_token", Conv{Tokens: 6, Channels: 1, Taps: 4, SiLU: true, State: true, Positions: []int{0}, Cuts: []int{1, 2, 3, 4, 5}}},
		{"causal_conv_one_tap", Conv{Tokens: 9, Channels: 7, Taps: 1, Bias: true, View: comb}},
		{"causal_conv_without_state", Conv{Sequences: 3, Tokens: 21, Channels: 12, Taps: 3, TokensFirst: true}},
		{"causal_conv_most_taps", Conv{Tokens: 75, Channels: 20, Taps: kernels.MaxConvTaps, Bias: true, State: true, Cuts: []int{3, 70}}},
	},
	benchmarks: []Case{
		{"causal_conv", Conv{Tokens: 2048, Channels: 8192, Taps: 4, SiLU: true, State: true, Positions: []int{0}}},
	},
}
