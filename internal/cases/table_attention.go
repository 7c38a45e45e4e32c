package cases

import "github.com/weft/weft/hal"

var attentions = family{
	check: []Case{
		{"attention_full", Attention{Queries: 100, Keys: 100, Heads: 2, KeyHeads: 2, Width: 64}},
		{"attention_causal", Attention{Queries: 70, Keys: 150, Heads: 4, KeyHeads: 2, Width: 128, Causal: true}},
		{"attention_decode", Attention{Queries: 1, Keys: 1024, Positions: []int{700}, Heads: 8, KeyHeads: 4, Width: 128, Causal: true}},
		{"attention_prefix", Attention{Queries: 70, Keys: 70, Prefix: 45, Visible: []int{45, 80, 115}, Heads: 2, KeyHeads: 2, Width: 32, OutputScale: 8, Q: hal.F16, Out: hal.F16}},
		{"rotate", Rotate{Tokens: 64, Heads: 8, Width: 128, Pairs: 64, Norm: true, Weighted: true}},
		{"rotate_in_place", Rotate{Tokens: 64, Heads: 8, Width: 64, Pairs: 32, InPlace: true}},
		{"qkv_interleaved", QKV{Sequences: 2, Tokens: 9, Heads: 3, Width: 64, Pairs: 24, Biased: true, Norm: true, Guard: 0.125, Type: hal.F16}},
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
		{"attention_list_out_of_order", Attention{Sequences: 2, Queries: 70, Keys: 99, Prefix: 37, Visible: scrambled, Heads: 2, KeyHeads: 1, Width: 16, View: panel}},
		{"attention_list_inside_the_prefix", Attention{Sequences: 2, Queries: 150, Keys: 9, Prefix: 70, Visible: []int{0, 0, 0, 0, 0, 0, 0, 33}, Shared: true, Heads: 1, KeyHeads: 1, Width: 16}},
		{"attention_prefix_and_cache", Attention{Sequences: 3, Queries: 21, Keys: 90, Prefix: 3, Positions: []int{0, 50, 80}, Shared: true, Heads: 2, KeyHeads: 1, Width: 13, Causal: true, View: odd}},
		{"decode_prefix", Attention{Sequences: 2, Queries: 4, Keys: 300, Prefix: 290, Positions: []int{7, 298}, Visible: []int{0, 1 << 31, 291, 5, 400, 590, 0, 1000}, Heads: 4, KeyHeads: 2, Width: 64, Causal: true, OutputScale: -0.5}},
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
		{"qkv_runs", QKV{Tokens: 5, Heads: 4, KeyHeads: 2, Width: 128, Pairs: 48, Norm: true, Weighted: true, Guard: 0.125, Type: hal.F16, View: panel}},
		{"qkv_odd_views", QKV{Sequences: 2, Tokens: 7, Positions: []int{40, 0}, Heads: 3, KeyHeads: 1, Width: 10, Pairs: 3, Biased: true, Norm: true, Weighted: true, View: odd}},
		{"qkv_biases_alone", QKV{Tokens: 3, Heads: 2, Width: 512, Biased: true}},
		{"append_values", Rotate{Tokens: 1, Cache: 9, Positions: []int{8}, Heads: 2, Width: 128}},
		{"append_past_the_end", Rotate{Sequences: 2, Tokens: 4, Cache: 6, Positions: []int{4, 1}, Heads: 2, Width: 6, Pairs: 3, View: odd}},
		{"append_more_than_the_cache", Rotate{Tokens: 5, Cache: 3, Positions: []int{1}, Heads: 2, Width: 128}},
	},
	benchmarks: []Case{
		{"attention_full", Attention{Queries: 4096, Keys: 4096, Heads: 32, KeyHeads: 32, Width: 128}},
		{"attention_causal", Attention{Queries: 4096, Keys: 4096, Heads: 32, KeyHeads: 8, Width: 128, Causal: true}},
		{"attention_d64", Attention{Sequences: 8, Queries: 1024, Keys: 1024, Heads: 16, KeyHeads: 16, Width: 64}},
		{"attention_decode", Attention{Queries: 1, Keys: 8192, Heads: 32, KeyHeads: 8, Width: 128}},
		{"attention_prefix", Attention{Queries: 4096, Keys: 4096, Prefix: 512, Visible: []int{1536, 2560, 3584, 4608}, Heads: 56, KeyHeads: 56, Width: 128, Q: hal.F16, Out: hal.F16}},
		{"qkv", QKV{Sequences: 4, Tokens: 1797, Heads: 32, Width: 64, Pairs: 24, Biased: true, Norm: true, Guard: 0.125, Type: hal.F16}},
	},
}

// scrambled is a list of visible keys whose first sequence has counts past the keys, and whose second leaves some unseen.
var scrambled = []int{5, 136, 0, 1 << 31, 64, 1, 137, 37, 38, 100, 3, 0, 100, 2, 65, 36, 99, 0, 17, 90, 1, 4}
