package parallel

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRangesCoverEachNumberOnce(t *testing.T) {
	for _, count := range []int{0, 1, 7, 8, 1000} {
		visits := make([]int, count)
		Ranges(count, 7, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		assert.Equal(t, slices.Repeat([]int{1}, count), visits)
	}
}
