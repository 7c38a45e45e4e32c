package sample

import (
	"cmp"
	"math"
	"slices"
)

// Weights fall into bands, 32 to each halving, so that only one band is sorted.
const (
	bandBits  = 5
	bandCount = 32 << bandBits
)

// band is 0 for a weight of 1 and grows as the weight shrinks.
func band(weight float64) int {
	const mantissaBits = 52
	below := math.Float64bits(1) - min(math.Float64bits(weight), math.Float64bits(1))
	return int(min(below>>(mantissaBits-bandBits), bandCount-1))
}

// likelierFirst orders candidates by logit, and equals by id.
func likelierFirst(a, b candidate) int {
	switch {
	case a.logit > b.logit:
		return -1
	case a.logit < b.logit:
		return 1
	}
	return cmp.Compare(a.id, b.id)
}

// keepTopP keeps the fewest likeliest candidates whose weights reach mass, and
// returns them, still in order of id, with the sum of their weights.
func (s *Sampler) keepTopP(candidates []candidate, mass float64) ([]candidate, float64) {
	last := s.lastNeeded(candidates, mass)
	kept := candidates[:0]
	total := 0.0
	for _, c := range candidates {
		if likelierFirst(c, last) <= 0 {
			kept = append(kept, c)
			total += c.weight
		}
	}
	return kept, total
}

// lastNeeded returns the candidate at which the weights, likeliest first, reach mass.
func (s *Sampler) lastNeeded(candidates []candidate, mass float64) candidate {
	var bands [bandCount]float64
	for _, c := range candidates {
		bands[band(c.weight)] += c.weight
	}
	// Rounding may leave the bands short of mass; the last that has weight then serves.
	boundary, before, sum := 0, 0.0, 0.0
	for i, weight := range bands[:] {
		if weight > 0 {
			boundary, before = i, sum
			if sum += weight; sum >= mass {
				break
			}
		}
	}

	s.boundary = slices.Grow(s.boundary[:0], cap(candidates))
	for _, c := range candidates {
		if band(c.weight) == boundary {
			s.boundary = append(s.boundary, c)
		}
	}
	slices.SortFunc(s.boundary, likelierFirst)
	for _, c := range s.boundary {
		if before += c.weight; before >= mass {
			return c
		}
	}
	return s.boundary[len(s.boundary)-1]
}
