package cases

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/internal/reference"
)

// Decoding times a decoder on one prompt, or on each of some tokens decoded from an empty context.
// A prompt ends with its last token's logits on the host, and each decoded token is read back.
type Decoding struct {
	Dimensions     Dimensions
	Prompt, Decode int
	KVBits         int // 4 or 8 for a quantised cache
}

// passage is one run of a Decoding.
type passage struct {
	tokens []int     // the prompt, or a first token and then those that were decoded
	logits []float32 // after a prompt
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

	p := passage{tokens: m.Tokens(max(c.Prompt, c.Decode+1))}
	run := func(ctx context.Context) error { return c.run(ctx, sequence, &p) }
	// The first run builds pipelines, which is no work for the device.
	if err := run(ctx); err != nil {
		return Result{}, err
	}
	total, err := timer.Method.steady(byTheClock(ctx, run))
	if err != nil {
		return Result{}, err
	}

	p.logits = slices.Clone(p.logits)
	verify := c.verifyPrompt
	if c.Decode > 0 {
		verify = c.verifyDecoded
	}
	result, err := verify(ctx, m, sequence, p)
	result.Time, result.Work = total/time.Duration(max(c.Decode, 1)), c.work()
	result.Blocks, result.Tokens = c.Dimensions.Layers, max(c.Prompt, 1)
	return result, err
}

// run is what is timed.
func (c Decoding) run(ctx context.Context, sequence *chain.Sequence, p *passage) (err error) {
	sequence.Reset()
	if c.Prompt > 0 {
		p.logits, err = sequence.Next(ctx, p.tokens...)
		return err
	}
	for token, err := range sequence.Greedy(ctx, p.tokens[:1], c.Decode) {
		if err != nil {
			return err
		}
		p.tokens[sequence.Len()] = token
	}
	return nil
}

// verifyPrompt computes the logits after every token. float64 can follow only the first of them, and the last must be the timed run's.
func (c Decoding) verifyPrompt(ctx context.Context, m *Model, sequence *chain.Sequence, p passage) (Result, error) {
	const followed = 24
	sequence.Reset()
	logits, err := sequence.Logits(ctx, p.tokens...)
	if err != nil {
		return Result{}, err
	}
	result, err := c.compare(m, p.tokens[:min(c.Prompt, followed)], logits)
	if err != nil {
		return result, err
	}
	// Other variants made the two, and each may be as far from float64 as the tolerance.
	last := widened(logits[len(logits)-len(p.logits):], len(p.logits))[0]
	between := Result{Error: reference.RelativeError(p.logits, last), Tolerance: 2 * result.Tolerance}
	return result, between.check("the last token's row of logits")
}

// verifyDecoded compares the logits after a few random tokens with float64, since a random model
// soon repeats itself. Then each token of the timed run must be the likeliest by such logits.
func (c Decoding) verifyDecoded(ctx context.Context, m *Model, sequence *chain.Sequence, p passage) (Result, error) {
	tokens := m.Tokens(3)
	logits, err := logitsOneByOne(ctx, sequence, tokens)
	if err != nil {
		return Result{}, err
	}
	result, err := c.compare(m, tokens, slices.Concat(logits...))
	if err != nil {
		return result, err
	}
	if logits, err = logitsOneByOne(ctx, sequence, p.tokens[:c.Decode]); err != nil {
		return result, err
	}
	for i, row := range logits {
		token, peak := p.tokens[i+1], float64(slices.Max(row))
		if float64(row[token]) < peak-result.Tolerance*math.Abs(peak) {
			return result, fmt.Errorf("decoded token %d has the logit %.4g, and another has %.4g", i, row[token], peak)
		}
	}
	return result, nil
}

func logitsOneByOne(ctx context.Context, sequence *chain.Sequence, tokens []int) (logits [][]float32, err error) {
	sequence.Reset()
	logits = make([][]float32, len(tokens))
	for i := 0; i < len(tokens) && err == nil; i++ {
		logits[i], err = sequence.Logits(ctx, tokens[i])
	}
	return logits, err
}

// compare checks the first rows of some logits, which are those after the tokens.
func (c Decoding) compare(m *Model, tokens []int, logits []float32) (Result, error) {
	const tolerance = 1e-2
	want := slices.Concat(m.Reference.Logits(tokens)...)
	result := Result{Error: reference.RelativeError(logits[:len(want)], want), Tolerance: tolerance}
	if c.KVBits != 0 {
		// A rounding error can change a code, and the layers after it multiply such changes. So a
		// deep model does not have the same errors as float64 with its cache, but errors of the same size.
		const leeway = 1.25
		result.Tolerance += leeway * reference.RelativeError(slices.Concat(m.WithCache(c.KVBits).Logits(tokens)...), want)
	}
	return result, result.check("the matrix of logits")
}
