package cases

import (
	"context"
	"slices"
	"time"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

// Model is a random decoder on a device, and its twin in float64.
type Model struct {
	Decoder   chain.Decoder
	Reference reference.Decoder
	rig       *rig
}

// NewModel makes a decoder of the architecture Qwen with random 4-bit weights.
func NewModel(ctx context.Context, device *hal.Device, d Dimensions) (*Model, error) {
	const theta = 1e6
	r, a := newRig(ctx, device), Qwen(d)
	m := &Model{
		Decoder:   chain.Decoder{Device: device, Rotary: kernels.NewRotary(a.Pairs, theta), MaxPositions: 40960},
		Reference: reference.Decoder{Pairs: a.Pairs, Theta: theta},
		rig:       r,
	}
	upload := func(matrices ...quant.Matrix) (*kernels.Weights, error) {
		return kernels.NewWeights(ctx, device, matrices...)
	}
	maker := blockMaker{rig: r, Architecture: a, store: upload}
	m.Decoder.Embedding = maker.linear(&m.Reference.Embedding, 1, d.Width, d.Vocabulary).Weights
	m.Decoder.Head, m.Decoder.Norm = m.Decoder.Embedding, maker.norm(&m.Reference.Norm, 1)
	m.Decoder.Blocks = maker.stack(&m.Reference.Stack)
	if r.err != nil {
		r.close()
		return nil, r.err
	}
	return m, nil
}

// Close frees the weights.
func (m *Model) Close() { m.rig.close() }

// WithCache returns the twin of a decoder whose KVBits are 4 or 8.
func (m *Model) WithCache(bits int) reference.Decoder {
	twin := m.Reference
	twin.Cached = reference.Turbo{Bits: bits}.Stored
	return twin
}

// Tokens returns random tokens.
func (m *Model) Tokens(count int) []int {
	tokens := make([]int, count)
	for i := range tokens {
		tokens[i] = m.rig.random.IntN(m.Decoder.Embedding.Rows())
	}
	return tokens
}

// Decoding times a decoder on one prompt, or on each of some tokens decoded from an empty context.
// A prompt ends with its last token's logits on the host, and each decoded token is read back.
type Decoding struct {
	Dimensions     Dimensions
	Prompt, Decode int
	KVBits         int // 4 or 8 for a quantised cache
}

func (c Decoding) measure(ctx context.Context, timer *Timer) (Result, error) {
	m, err := timer.modelOf(ctx, c.Dimensions)
	if err != nil {
		return Result{}, err
	}
	decoder := m.Decoder
	decoder.KVBits = c.KVBits
	sequence, err := decoder.NewSequence()
	if err != nil {
		return Result{}, err
	}
	defer sequence.Close()
	result, err := c.verify(ctx, m, sequence)
	if err != nil {
		return result, err
	}

	prompt := m.Tokens(max(c.Prompt, 1))
	run := func(ctx context.Context) (err error) {
		sequence.Reset()
		if c.Prompt > 0 {
			_, err = sequence.Next(ctx, prompt...)
		}
		for i, token := 0, prompt[0]; i < c.Decode && err == nil; i++ {
			token, err = sequence.NextGreedy(ctx, token)
		}
		return err
	}
	// The first run builds pipelines, which is no work for the device.
	if err := run(ctx); err != nil {
		return result, err
	}
	total, err := timer.Method.steady(byTheClock(ctx, run))
	result.Time, result.Blocks, result.Tokens = total/time.Duration(max(c.Decode, 1)), c.Dimensions.Layers, len(prompt)
	return result, err
}

// verify feeds a few tokens the way that the case does. float64 could not follow the whole of a large one.
func (c Decoding) verify(ctx context.Context, m *Model, sequence *chain.Sequence) (Result, error) {
	const tolerance = 1e-2
	tokens, piece := m.Tokens(3), 1
	if c.Prompt > 0 {
		tokens = m.Tokens(min(c.Prompt, 24))
		piece = len(tokens)
	}
	var got []float32
	for fed := range slices.Chunk(tokens, piece) {
		logits, err := sequence.Logits(ctx, fed...)
		if err != nil {
			return Result{}, err
		}
		got = append(got, logits...)
	}
	want := slices.Concat(m.Reference.Logits(tokens)...)
	result := Result{Error: reference.RelativeError(got, want), Tolerance: tolerance}
	if c.KVBits != 0 {
		// A rounding error can change a code, and the layers after it multiply such changes. So a
		// deep model does not have the same errors as float64 with its cache, but errors of the same size.
		const leeway = 1.25
		result.Tolerance += leeway * reference.RelativeError(slices.Concat(m.WithCache(c.KVBits).Logits(tokens)...), want)
	}
	return result, result.check("the matrix of logits")
}
