package sample

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/errs"
)

// keepTopK returns, in order of id, the finite logits that are no smaller than
// the k-th largest; all of them if k is 0. It reads the logits once.
func (s *Sampler) keepTopK(logits []float32, k int) ([]candidate, error) {
	s.candidates = slices.Grow(s.candidates[:0], len(logits))
	if k == 0 || k >= len(logits) {
		return appendFinite(s.candidates, logits)
	}

	// largest is a heap of the k largest so far, with the smallest of them first.
	s.largest = slices.Grow(s.largest[:0], k)[:k]
	for i := range s.largest {
		s.largest[i] = -math.MaxFloat32
	}
	candidates := s.candidates
	for id := 0; ; id++ {
		id += countBelow(logits[id:], s.largest[0])
		if id == len(logits) {
			break
		}
		logit := logits[id]
		if !(logit <= math.MaxFloat32) {
			return nil, badLogit(id, logit)
		}
		candidates = append(candidates, candidate{logit: logit, id: int32(id)})
		replaceSmallest(s.largest, logit)
	}
	return slices.DeleteFunc(candidates, func(c candidate) bool { return c.logit < s.largest[0] }), nil
}

func appendFinite(candidates []candidate, logits []float32) ([]candidate, error) {
	for id, logit := range logits {
		if !(logit <= math.MaxFloat32) {
			return nil, badLogit(id, logit)
		}
		if logit >= -math.MaxFloat32 {
			candidates = append(candidates, candidate{logit: logit, id: int32(id)})
		}
	}
	return candidates, nil
}

func badLogit(id int, logit float32) error {
	return errs.Invalid("the logit of token %d is %v", id, logit)
}

// countBelow returns how many leading logits are below limit. NaN is not.
// Nearly all the time of top-k is spent here, hence the unrolling.
func countBelow(logits []float32, limit float32) int {
	count := 0
	for ; count+8 <= len(logits); count += 8 {
		x := (*[8]float32)(logits[count : count+8])
		allBelow := x[0] < limit && x[1] < limit && x[2] < limit && x[3] < limit &&
			x[4] < limit && x[5] < limit && x[6] < limit && x[7] < limit
		if !allBelow {
			break
		}
	}
	for count < len(logits) && logits[count] < limit {
		count++
	}
	return count
}

// replaceSmallest puts value in place of the root of a min-heap.
func replaceSmallest(heap []float32, value float32) {
	parent := 0
	for child := 1; child < len(heap); child = 2*parent + 1 {
		if child+1 < len(heap) && heap[child+1] < heap[child] {
			child++
		}
		if value <= heap[child] {
			break
		}
		heap[parent] = heap[child]
		parent = child
	}
	heap[parent] = value
}
