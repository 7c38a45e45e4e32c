package cases

var logProbabilities = family{
	check: []Case{
		{"log_probability", LogProbability{Rows: 2, Width: 250000}},
	},
	edges: []Case{
		{"log_probability_one_column", LogProbability{Rows: 3, Width: 1}},
		{"log_probability_many_rows", LogProbability{Rows: 50, Width: 35, View: comb}},
		{"log_probability_spoiled", LogProbability{Rows: 7, Width: 4099, Spoiled: true, View: odd}},
		{"log_probability_far_below_zero", LogProbability{Rows: 4, Width: 5000, Mean: -1e4}},
		{"log_probability_far_apart", LogProbability{Rows: 4, Width: 5000, Size: 1e30}},
	},
}
