package reference

import (
	"math"
	"slices"
)

// LogProbability returns log softmax(logits)[token], or NaN if the token is none of theirs or a logit is not finite.
func LogProbability(logits []float64, token int) float64 {
	if token >= len(logits) || !(Amax(0, logits) <= math.MaxFloat64) {
		return math.NaN()
	}
	peak, sum := slices.Max(logits), 0.0
	for _, logit := range logits {
		sum += math.Exp(logit - peak)
	}
	return logits[token] - peak - math.Log(sum)
}
