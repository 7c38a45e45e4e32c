package parity

import "github.com/weft/weft/internal/cases"

func (d dice) logProbabilities() []cases.Problem {
	rows := 2 + d.size(12)
	return []cases.Problem{cases.LogProbability{Rows: rows, Width: d.size(30000), Spoiled: rows > 5 && d.coin(), View: d.view()}}
}
