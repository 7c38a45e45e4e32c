// Package sample chooses a language model's next token from its logits.
package sample

import (
	"math"
	"math/rand/v2"

	"github.com/weft/weft/internal/errs"
)

// Options shape the distribution. They apply in the order listed, as in transformers.
type Options struct {
	// Temperature divides the logits. Zero takes the largest, the first of equals.
	Temperature float64
	// TopK keeps the TopK largest logits, and any that tie with the last of them.
	// Zero keeps all.
	TopK int
	// TopP keeps the fewest likeliest tokens whose probabilities reach TopP.
	// Zero and one keep all.
	TopP float64
	// Seed fixes the choices, which are the same on every platform.
	Seed uint64
}

// Sampler draws tokens. It is not safe for concurrent use.
type Sampler struct {
	options Options
	random  *rand.PCG

	// Scratch space, kept so that only the first call allocates.
	candidates []candidate
	largest    []float32
	boundary   []candidate
}

// candidate is a token that may still be drawn.
type candidate struct {
	weight float64 // its probability, up to a common factor
	logit  float32
	id     int32
}

// New returns a Sampler, or an error that names an option that is out of range.
func New(options Options) (*Sampler, error) {
	switch {
	case !(options.Temperature >= 0) || math.IsInf(options.Temperature, 1):
		return nil, errs.Invalid("temperature is %v; it must be finite and not negative", options.Temperature)
	case options.TopK < 0:
		return nil, errs.Invalid("top-k is %d; it must not be negative", options.TopK)
	case !(options.TopP >= 0 && options.TopP <= 1):
		return nil, errs.Invalid("top-p is %v; it must be from 0 to 1", options.TopP)
	}
	return &Sampler{options: options, random: rand.NewPCG(scramble(options.Seed), scramble(^options.Seed))}, nil
}

// scramble is SplitMix64's mixer. It makes seeds 1, 2, 3 unrelated states.
func scramble(x uint64) uint64 {
	x += 0x9E3779B97F4A7C15
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// Next returns the index of the chosen logit, and leaves logits unchanged.
// A logit of -Inf is never chosen. NaN, +Inf or no finite logit is an error.
func (s *Sampler) Next(logits []float32) (int, error) {
	topK := s.options.TopK
	if s.options.Temperature == 0 {
		topK = 1
	}
	candidates, err := s.keepTopK(logits, topK)
	if err != nil {
		return 0, err
	}
	if len(candidates) == 0 {
		return 0, errs.Invalid("none of the %d logits is finite", len(logits))
	}
	if s.options.Temperature == 0 {
		return int(candidates[0].id), nil
	}

	total := weigh(candidates, s.options.Temperature)
	if s.options.TopP > 0 && s.options.TopP < 1 {
		candidates, total = s.keepTopP(candidates, float64(s.options.TopP*total))
	}
	return s.draw(candidates, total), nil
}

// weigh sets the weights, of which the largest is 1, and returns their sum.
func weigh(candidates []candidate, temperature float64) float64 {
	largest := candidates[0].logit
	for _, c := range candidates {
		if c.logit > largest {
			largest = c.logit
		}
	}
	total := 0.0
	for i := range candidates {
		c := &candidates[i]
		c.weight = exp((float64(c.logit) - float64(largest)) / temperature)
		total += c.weight
	}
	return total
}

func (s *Sampler) draw(candidates []candidate, total float64) int {
	uniform := float64(s.random.Uint64()>>11) / (1 << 53)
	target := uniform * total
	// total is this same sum, and target is below it, so a weight of 0 is never drawn.
	sum := 0.0
	last := len(candidates) - 1
	for _, c := range candidates[:last] {
		sum += c.weight
		if sum > target {
			return int(c.id)
		}
	}
	return int(candidates[last].id)
}
