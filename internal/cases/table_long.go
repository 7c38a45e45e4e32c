package cases

import "slices"

// Lengthening is how many times longer a long case is than its benchmark.
const Lengthening = 10

// Growth is a benchmark on a sequence, and the same problem on a longer one.
type Growth struct {
	Name        string
	Usual, Long Problem
}

// Growths shows how time and memory depend on the length.
var Growths = growthsOf("attention_full", "attention_causal", "attention_decode", "mimo_scan", "gated_delta")

// LongTrials is what `weft bench` runs only on request. Its tensors are too large for some devices, and a launch can take seconds.
var LongTrials = longTrials()

// extensible is a Problem on a sequence.
type extensible interface{ longer(times int) Problem }

func growthsOf(names ...string) (growths []Growth) {
	for _, name := range names {
		usual := Benchmarks[slices.IndexFunc(Benchmarks, func(c Case) bool { return c.Name == name })].Problem
		growths = append(growths, Growth{name, usual, usual.(extensible).longer(Lengthening)})
	}
	return growths
}

func longTrials() (trials []Trial) {
	for _, g := range Growths {
		trials = append(trials, Trial{"long_" + g.Name, Kernel{g.Long}})
	}
	return trials
}

// A single query stays one.
func (p Attention) longer(times int) Problem {
	if p.Keys *= times; p.Queries > 1 {
		p.Queries *= times
	}
	return p
}

func (p Scan) longer(times int) Problem { return p.over(times * p.Tokens) }

func (p Delta) longer(times int) Problem {
	p.Tokens *= times
	return p
}
