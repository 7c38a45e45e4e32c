package chain_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/testdevice"
)

// checkEmbeddings compares both poolings of texts of some lengths with float64.
func checkEmbeddings(t *testing.T, m *cases.Model, lengths ...int) {
	var texts [][]int
	for _, length := range lengths {
		texts = append(texts, m.Tokens(length))
	}
	last, err := m.Decoder.Embed(t.Context(), texts, chain.LastToken)
	require.NoError(t, err)
	require.Len(t, last, len(texts))
	mean, err := m.Decoder.Embed(t.Context(), texts, chain.Mean)
	require.NoError(t, err)

	for i, text := range texts {
		states, sum := m.Reference.Hidden(text), make([]float64, m.Decoder.Embedding.Cols())
		for _, state := range states {
			sum = reference.Add(sum, state)
		}
		assert.Less(t, reference.RelativeError(last[i], states[len(text)-1]), tolerance, "the last of text %d", i)
		assert.Less(t, reference.RelativeError(mean[i], reference.Scale(sum, 1/float64(len(text)))), tolerance, "the mean of text %d", i)
	}
}

func TestEmbeddingsAgreeWithFloat64(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		checkEmbeddings(t, newModel(t, device), 5, 21, 1, 20, 5)
	})
}

func TestEmbeddingsOfManyTextsAndOfLongOnes(t *testing.T) {
	device := onCPU(t)
	m := newModel(t, device)
	m.Decoder.Head = nil
	before := device.Memory().Used
	lengths := []int{600, 1, 513}
	for i := range 60 {
		lengths = append(lengths, 1+i*7%40)
	}
	checkEmbeddings(t, m, lengths...)
	checkEmbeddings(t, m, 1)
	checkEmbeddings(t, m)
	assert.Equal(t, before, device.Memory().Used)
}

func TestEmbedTakesSmallerBatchesWhenMemoryIsShort(t *testing.T) {
	m := newModel(t, withBudget(t, onCPU(t).Info().Backend, 256<<10))
	checkEmbeddings(t, m, slices.Repeat([]int{20}, 30)...)
	_, err := m.Decoder.Embed(t.Context(), [][]int{m.Tokens(600)}, chain.Mean)
	assert.ErrorIs(t, err, hal.ErrOutOfMemory)
}

func TestEmbedNamesWhatIsWrong(t *testing.T) {
	m := newModel(t, onCPU(t))
	m.Decoder.MaxPositions = 3
	embed := func(second []int, pooling chain.Pooling) error {
		_, err := m.Decoder.Embed(t.Context(), [][]int{{1, 2, 3}, second}, pooling)
		return err
	}
	require.NoError(t, embed([]int{1}, chain.Mean))
	for _, bad := range []struct {
		kind error
		text []int
	}{
		{hal.ErrInvalid, nil},
		{hal.ErrInvalid, []int{1, 128}},
		{hal.ErrInvalid, []int{-1}},
		{chain.ErrContextFull, []int{1, 2, 3, 4}},
	} {
		err := embed(bad.text, chain.Mean)
		assert.ErrorIs(t, err, bad.kind)
		assert.ErrorContains(t, err, "text 1")
	}
	assert.ErrorContains(t, embed([]int{1}, 2), "ooling")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := m.Decoder.Embed(cancelled, [][]int{{1}}, chain.Mean)
	assert.ErrorIs(t, err, context.Canceled)
	_, err = new(chain.Decoder).Embed(t.Context(), [][]int{{1}}, chain.Mean)
	assert.ErrorIs(t, err, hal.ErrInvalid)

	m.Decoder.Blocks[0].Mixer.(chain.Attention).KNorm.Scale = math.MaxUint32
	assert.ErrorIs(t, embed([]int{1}, chain.Mean), chain.ErrNotFinite)
}
