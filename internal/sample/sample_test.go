package sample

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/errs"
)

const qwenVocabulary = 151_936

var (
	infinity = float32(math.Inf(1))
	nan      = float32(math.NaN())
)

func newSampler(t testing.TB, options Options) *Sampler {
	t.Helper()
	sampler, err := New(options)
	require.NoError(t, err)
	return sampler
}

func randomLogits(count int, seed uint64) []float32 {
	random := rand.New(rand.NewPCG(seed, 0))
	logits := make([]float32, count)
	for i := range logits {
		logits[i] = float32(random.IntN(1<<16)+random.IntN(1<<16)-1<<16) / (1 << 13)
	}
	return logits
}

func drawMany(t testing.TB, options Options, logits []float32, count int) []int {
	t.Helper()
	sampler := newSampler(t, options)
	ids := make([]int, count)
	for i := range ids {
		var err error
		ids[i], err = sampler.Next(logits)
		require.NoError(t, err)
	}
	return ids
}

// probabilities is the definition, with a full sort and in float64.
func probabilities(logits []float32, options Options) []float64 {
	order := make([]int, len(logits))
	for id := range order {
		order[id] = id
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(logits[b], logits[a]) })
	result := make([]float64, len(logits))
	normalize := func() {
		total := 0.0
		for _, p := range result {
			total += p
		}
		for id := range result {
			result[id] /= total
		}
	}
	for rank, id := range order {
		if options.TopK == 0 || rank < options.TopK || logits[id] == logits[order[options.TopK-1]] {
			result[id] = math.Exp((float64(logits[id]) - float64(logits[order[0]])) / options.Temperature)
		}
	}
	normalize()
	likelier := 0.0
	for _, id := range order {
		if options.TopP > 0 && likelier >= options.TopP {
			result[id] = 0
		}
		likelier += result[id]
	}
	normalize()
	return result
}

func TestFrequenciesFollowTheProbabilities(t *testing.T) {
	const draws = 50_000
	logits := []float32{1, -infinity, 2.5, 0, -1, 2, 1, 3, -2, 0.5, 1, -infinity}
	for _, options := range []Options{
		{Temperature: 1},
		{Temperature: 0.3},
		{Temperature: 4, TopP: 1, TopK: 100},
		{Temperature: 1, TopK: 3},
		{Temperature: 1, TopK: 4}, // Three logits tie for fourth place.
		{Temperature: 1, TopK: 11},
		{Temperature: 1, TopP: 0.85},
		{Temperature: 2, TopK: 3, TopP: 0.7},
		{Temperature: 1, TopP: 1e-300},
		{Temperature: 1e-320},
	} {
		counts := make([]float64, len(logits))
		for _, id := range drawMany(t, options, logits, draws) {
			counts[id]++
		}
		for id, p := range probabilities(logits, options) {
			deviation := math.Sqrt(draws * p * (1 - p))
			assert.InDelta(t, draws*p, counts[id], 4.5*deviation, "token %d with %+v", id, options)
		}
	}
}

func TestKeptTokensEqualThoseOfAFullSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		logits := randomLogits(1+random.IntN(3000), uint64(trial))
		if trial%3 == 0 {
			slices.Sort(logits)
		}
		options := Options{
			Temperature: math.Pow(10, 3*random.Float64()-1),
			TopK:        random.IntN(2) * random.IntN(200),
			TopP:        random.Float64(),
		}
		sampler := newSampler(t, options)
		kept, err := sampler.keepTopK(logits, options.TopK)
		require.NoError(t, err)
		kept, total := sampler.keepTopP(kept, options.TopP*weigh(kept, options.Temperature))
		got := make([]float64, len(logits))
		for _, c := range kept {
			got[c.id] = c.weight / total
		}
		for id, want := range probabilities(logits, options) {
			if math.Abs(got[id]-want) > 1e-7*want {
				t.Fatalf("trial %d, %+v: token %d has probability %g, not %g", trial, options, id, got[id], want)
			}
		}
	}
}

func TestGreedyTakesTheFirstLargest(t *testing.T) {
	assert.Equal(t, []int{2, 2}, drawMany(t, Options{TopK: 3, TopP: 0.5}, []float32{-infinity, 1, 7, 7, 3}, 2))
	assert.Equal(t, []int{0}, drawMany(t, Options{}, []float32{-math.MaxFloat32}, 1))
}

func TestSeedFixesTheDraws(t *testing.T) {
	logits := randomLogits(1000, 1)
	first := drawMany(t, Options{Temperature: 1, Seed: 7}, logits, 50)
	assert.Equal(t, first, drawMany(t, Options{Temperature: 1, Seed: 7}, logits, 50))
	assert.NotEqual(t, first, drawMany(t, Options{Temperature: 1, Seed: 8}, logits, 50))
	assert.Equal(t, randomLogits(1000, 1), logits)
}

func TestFirstDrawsOfSuccessiveSeedsAreFair(t *testing.T) {
	ones := 0
	for seed := range uint64(4000) {
		ones += drawMany(t, Options{Temperature: 1, Seed: seed}, []float32{0, 0}, 1)[0]
	}
	assert.InDelta(t, 2000, ones, 4.5*math.Sqrt(1000))
}

func TestExp(t *testing.T) {
	assert.Equal(t, 1.0, exp(0))
	assert.Zero(t, exp(math.Inf(-1)))
	for x := 0.0; x > -700; x -= 0.0137 {
		require.InEpsilon(t, math.Exp(x), exp(x), 1e-8, "at %g", x)
	}
}

func TestBadOptions(t *testing.T) {
	for name, all := range map[string][]Options{
		"temperature": {{Temperature: -1}, {Temperature: math.NaN()}, {Temperature: math.Inf(1)}},
		"top-k":       {{TopK: -1}},
		"top-p":       {{TopP: -0.1}, {TopP: 1.1}, {TopP: math.NaN()}},
	} {
		for _, options := range all {
			_, err := New(options)
			assert.ErrorIs(t, err, errs.ErrInvalid)
			assert.ErrorContains(t, err, name)
		}
	}
}

var eachPath = []Options{
	{},
	{Temperature: 0.6, TopK: 20, TopP: 0.95},
	{Temperature: 1},
	{Temperature: 1, TopP: 0.9},
}

func TestBadLogits(t *testing.T) {
	for _, options := range eachPath {
		sampler := newSampler(t, options)
		for _, bad := range []float32{nan, infinity} {
			for id := range 70 {
				logits := randomLogits(70, 1)
				logits[id] = bad
				_, err := sampler.Next(logits)
				assert.ErrorContains(t, err, fmt.Sprintf("token %d is %v", id, bad))
			}
		}
		for _, logits := range [][]float32{nil, slices.Repeat([]float32{-infinity}, 70)} {
			_, err := sampler.Next(logits)
			assert.ErrorIs(t, err, errs.ErrInvalid)
		}
	}
}

func TestNextDoesNotAllocate(t *testing.T) {
	logits := randomLogits(qwenVocabulary, 1)
	for _, options := range eachPath {
		sampler := newSampler(t, options)
		assert.Zero(t, testing.AllocsPerRun(5, func() { _, _ = sampler.Next(logits) }), "%+v", options)
	}
}

func BenchmarkNext(b *testing.B) {
	logits := randomLogits(qwenVocabulary, 1)
	for _, options := range eachPath {
		b.Run(fmt.Sprintf("T=%g,k=%d,p=%g", options.Temperature, options.TopK, options.TopP), func(b *testing.B) {
			sampler := newSampler(b, options)
			for b.Loop() {
				_, _ = sampler.Next(logits)
			}
		})
	}
}
