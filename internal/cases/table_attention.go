package cases

import "github.com/weft/weft/hal"

var attentions = family{
	check: []Case{
		{"attention_full", Attention{Queries: 100, Keys: 100, Heads: 2, KeyHeads: 2, Width: 64}},
		{"attention_causal", Attention{Queries: 70, Keys: 150, Heads: 4, KeyHeads: 2, Width: 128, Causal: true}},
		{"attention_decode", Attention{Queries: 1, Keys: 1024, Positions: []int{700}, Heads: 8, KeyHeads: 4, Width: 128, Causal: true}},
		{"rotate", Rotate{Tokens: 64, Heads: 8, Width: 128, Pairs: 64, Norm: true, Weighted: true}},
		{"rotate_in_place", Rotate{Tokens: 64, Heads: 8, Width: 64, Pairs: 32, InPlace: true}},
		{"append", Rotate{Tokens: 7, Cache: 32, Positions: []int{11}, Heads: 4, Width: 64, Pairs: 32}},
	},
	edges: []Case{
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
	},
	benchmarks: []Case{
		{"attention_full", Attention{Queries: 4096, Keys: 4096, Heads: 32, KeyHeads: 32, Width: 128}},
		{"attention_causal", Attention{Queries: 4096, Keys: 4096, Heads: 32, KeyHeads: 8, Width: 128, Causal: true}},
		{"attention_d64", Attention{Sequences: 8, Queries: 1024, Keys: 1024, Heads: 16, KeyHeads: 16, Width: 64}},
		{"attention_decode", Attention{Queries: 1, Keys: 8192, Heads: 32, KeyHeads: 8, Width: 128}},
	},
}
