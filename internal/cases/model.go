package cases

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// Dimensions describes a decoder of Qwen3's architecture with random 4-bit weights.
type Dimensions struct {
	Layers, Width, MLPWidth    int
	Heads, KeyHeads, HeadWidth int
	Vocabulary                 int
}

// Model is a random decoder on a device, and its twin in float64.
type Model struct {
	Decoder   chain.Decoder
	Reference reference.Decoder
	rig       *rig
}

// NewModel makes a random decoder.
func NewModel(ctx context.Context, device *hal.Device, d Dimensions) (*Model, error) {
	const theta, epsilon = 1e6, 1e-6
	r := newRig(ctx, device)
	m := &Model{
		Decoder:   chain.Decoder{Device: device, Rotary: kernels.NewRotary(d.HeadWidth/2, theta), MaxPositions: 40960},
		Reference: reference.Decoder{Heads: d.Heads, KeyHeads: d.KeyHeads, HeadWidth: d.HeadWidth, Theta: theta, Epsilon: epsilon},
		rig:       r,
	}
	linear := func(rows, cols int, twin *reference.Matrix) chain.Linear {
		w, row := r.weights(Matrix{N: rows, K: cols, Size: 1 / math.Sqrt(float64(cols))})
		*twin = reference.Matrix{Rows: rows, Row: row}
		return chain.Linear{Weights: w}
	}
	norm := func(width int, twin *[]float64) *kernels.NormOptions {
		weight := r.normal(hal.F32, 0.2, width)
		for i, value := range weight.values {
			weight.set(i, 1+float64(value))
		}
		*twin = weight.row(0)
		return &kernels.NormOptions{Weight: r.input(weight, View{}), Epsilon: epsilon}
	}

	m.Decoder.Embedding = linear(d.Vocabulary, d.Width, &m.Reference.Embedding).Weights
	m.Decoder.Head, m.Decoder.Norm = m.Decoder.Embedding, *norm(d.Width, &m.Reference.Norm)
	m.Reference.Blocks = make([]reference.Block, d.Layers)
	for i := 0; i < d.Layers && r.err == nil; i++ {
		twin := &m.Reference.Blocks[i]
		m.Decoder.Blocks = append(m.Decoder.Blocks, chain.Block{
			MixerNorm: *norm(d.Width, &twin.MixerNorm),
			Mixer: chain.Attention{
				QKV:   linear((d.Heads+2*d.KeyHeads)*d.HeadWidth, d.Width, &twin.QKV),
				Out:   linear(d.Width, d.Heads*d.HeadWidth, &twin.Out),
				Heads: d.Heads, KeyHeads: d.KeyHeads, HeadWidth: d.HeadWidth, Causal: true,
				QNorm: norm(d.HeadWidth, &twin.QNorm), KNorm: norm(d.HeadWidth, &twin.KNorm),
			},
			MLPNorm: *norm(d.Width, &twin.MLPNorm),
			MLP:     chain.MLP{GateUp: linear(2*d.MLPWidth, d.Width, &twin.GateUp), Down: linear(d.Width, d.MLPWidth, &twin.Down)},
		})
	}
	if r.err != nil {
		r.close()
		return nil, r.err
	}
	return m, nil
}

// Close frees the weights.
func (m *Model) Close() { m.rig.close() }

// Tokens returns random tokens.
func (m *Model) Tokens(count int) []int {
	tokens := make([]int, count)
	for i := range tokens {
		tokens[i] = m.rig.random.IntN(m.Decoder.Embedding.Rows())
	}
	return tokens
}

// ModelCase times a decoder on one prompt, or on each of some tokens decoded from an empty context.
type ModelCase struct {
	Name           string
	Dimensions     Dimensions
	Prompt, Decode int
}

// Time checks a model of the case's dimensions against float64, and times it.
// A prompt ends with its last token's logits on the host, and each decoded token is read back.
func (c ModelCase) Time(ctx context.Context, m *Model, method Method) (Result, error) {
	sequence, err := m.Decoder.NewSequence()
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
	if _, err := method.warmUp(ctx, run); err != nil {
		return result, err
	}
	total, err := Median(ctx, method.Samples, run)
	result.Time = total / time.Duration(max(c.Decode, 1))
	return result, err
}

// verify feeds a few tokens the way that the case does. float64 could not follow the whole of a large one.
func (c ModelCase) verify(ctx context.Context, m *Model, sequence *chain.Sequence) (Result, error) {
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
	result := Result{Error: reference.RelativeError(got, slices.Concat(m.Reference.Logits(tokens)...)), Tolerance: tolerance}
	if !(result.Error <= tolerance) {
		return result, fmt.Errorf("the logits have a relative error of %.3g, and %.0e is allowed", result.Error, tolerance)
	}
	return result, nil
}

// Tiny is a decoder that any backend runs in an instant.
var Tiny = Dimensions{Layers: 2, Width: 256, MLPWidth: 512, Heads: 4, KeyHeads: 2, HeadWidth: 64, Vocabulary: 512}

// ModelChecks is the model cases of `weft check`.
var ModelChecks = []ModelCase{
	{Name: "model_prompt", Dimensions: Tiny, Prompt: 24},
	{Name: "model_decode", Dimensions: Tiny, Decode: 8},
}

var (
	qwen3Small = Dimensions{Layers: 28, Width: 1024, MLPWidth: 3072, Heads: 16, KeyHeads: 8, HeadWidth: 128, Vocabulary: 151936}
	qwen3Large = Dimensions{Layers: 36, Width: 2560, MLPWidth: 9728, Heads: 32, KeyHeads: 8, HeadWidth: 128, Vocabulary: 151936}
)

// ModelBenchmarks is the model cases of `weft bench`.
var ModelBenchmarks = []ModelCase{
	{Name: "qwen3_0.6b_prompt512", Dimensions: qwen3Small, Prompt: 512},
	{Name: "qwen3_0.6b_decode", Dimensions: qwen3Small, Decode: 128},
	{Name: "qwen3_4b_prompt512", Dimensions: qwen3Large, Prompt: 512},
	{Name: "qwen3_4b_decode", Dimensions: qwen3Large, Decode: 128},
}
