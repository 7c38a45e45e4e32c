package cases

import "github.com/weft/weft/hal"

var turbos = family{
	check: []Case{
		{"turbo_append", Rotate{Bits: 4, Tokens: 7, Cache: 12, Positions: []int{3}, Heads: 2, Width: 256, Pairs: 32, Norm: true, Weighted: true}},
		{"turbo_prompt", Attention{Bits: 4, Queries: 37, Keys: 150, Positions: []int{60}, Heads: 2, KeyHeads: 1, Width: 32, Causal: true, Gated: true}},
		{"turbo_decode", Attention{Bits: 8, Queries: 1, Keys: 300, Positions: []int{201}, Heads: 4, KeyHeads: 2, Width: 256, Causal: true, Gated: true}},
	},
	edges: []Case{
		{"turbo_append_512", Rotate{Bits: 8, Tokens: 3, Cache: 3, Heads: 2, Width: 512, View: panel}},
		{"turbo_append_past_the_end", Rotate{Bits: 4, Sequences: 2, Tokens: 5, Cache: 6, Positions: []int{4, 0}, Heads: 3, Width: 32, X: hal.F16, View: odd}},
		{"turbo_prompt_batches", Attention{
			Bits: 8, Sequences: 2, Queries: 21, Keys: 90, Positions: []int{0, 80}, Visible: scrambled, Heads: 4, KeyHeads: 2, Width: 32,
			Causal: true, Gated: true, OutputScale: -2, View: panel,
		}},
		{"turbo_prompt_512", Attention{Bits: 4, Queries: 6, Keys: 20, Heads: 1, KeyHeads: 1, Width: 512}},
		{"turbo_prompt_past_the_cache", Attention{Bits: 4, Queries: 40, Keys: 9, Positions: []int{0}, Heads: 2, KeyHeads: 1, Width: 32, Causal: true, View: comb}},
		{"turbo_decode_batches", Attention{
			Bits: 4, Sequences: 2, Queries: 3, Keys: 300, Positions: []int{298, 5}, Visible: []int{400, 0, 7}, Heads: 6, KeyHeads: 2, Width: 32,
			Causal: true, View: odd,
		}},
		{"turbo_decode_512", Attention{Bits: 4, Queries: 2, Keys: 21, Heads: 2, KeyHeads: 1, Width: 512, KSize: 1e9, QSize: 1e-9, View: panel}},
	},
	benchmarks: []Case{
		{"turbo4_decode", Attention{Bits: 4, Queries: 1, Keys: 8192, Heads: 32, KeyHeads: 8, Width: 128}},
		{"turbo8_decode", Attention{Bits: 8, Queries: 1, Keys: 8192, Heads: 32, KeyHeads: 8, Width: 128}},
		{"turbo4_d256_decode", Attention{Bits: 4, Queries: 1, Keys: 8192, Heads: 8, KeyHeads: 2, Width: 256, Gated: true}},
		{"turbo8_d256_decode", Attention{Bits: 8, Queries: 1, Keys: 8192, Heads: 8, KeyHeads: 2, Width: 256, Gated: true}},
		{"turbo4_causal", Attention{Bits: 4, Queries: 4096, Keys: 4096, Heads: 32, KeyHeads: 8, Width: 128, Causal: true}},
		{"turbo8_causal", Attention{Bits: 8, Queries: 4096, Keys: 4096, Heads: 32, KeyHeads: 8, Width: 128, Causal: true}},
		{"turbo4_d256_causal", Attention{Bits: 4, Queries: 4096, Keys: 4096, Heads: 8, KeyHeads: 2, Width: 256, Causal: true, Gated: true}},
	},
}
