package cases

import (
	"context"
	"slices"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
)

// Trial is a row of `weft check` or `weft bench`.
type Trial struct {
	Name    string
	Subject Subject
}

// Subject is work that can be checked against float64 and timed: a Kernel, a Chain or a Decoding.
type Subject interface {
	measure(ctx context.Context, timer *Timer) (Result, error)
}

// Timer measures subjects, one after another. It keeps a model for as long as
// they ask for its dimensions, since a large one is slow to make.
type Timer struct {
	Device *hal.Device
	Method Method

	model      *Model
	dimensions Dimensions
}

// Time checks a subject and times it.
func (t *Timer) Time(ctx context.Context, subject Subject) (Result, error) {
	return subject.measure(ctx, t)
}

// Close frees what the timer has kept. It can be used again.
func (t *Timer) Close() {
	if t.model != nil {
		t.model.Close()
		t.model = nil
	}
}

func (t *Timer) modelOf(ctx context.Context, d Dimensions) (_ *Model, err error) {
	if t.model == nil || t.dimensions != d {
		t.Close()
		t.dimensions = d
		t.model, err = NewModel(ctx, t.Device, d)
	}
	return t.model, err
}

// Kernel is a Problem as a Subject.
type Kernel struct{ Problem Problem }

func (k Kernel) measure(ctx context.Context, timer *Timer) (Result, error) {
	return Time(ctx, timer.Device, k.Problem, timer.Method)
}

func kernelTrials(table []Case) (trials []Trial) {
	for _, c := range table {
		trials = append(trials, Trial{c.Name, Kernel{c.Problem}})
	}
	return trials
}

// Tiny is blocks that any backend runs in an instant.
var Tiny = Dimensions{Layers: 2, Width: 256, MLPWidth: 512, Heads: 4, KeyHeads: 2, HeadWidth: 64, Vocabulary: 512}

// TinyHybrid is Tiny with a DeltaNet in its first block.
var TinyHybrid = Dimensions{
	Layers: 2, Width: 256, MLPWidth: 512, Heads: 4, KeyHeads: 2, HeadWidth: 64, Vocabulary: 512,
	Hybrid: Hybrid{Interval: 2, KeyHeads: 2, ValueHeads: 4, KeyWidth: 32, ValueWidth: 64},
}

var (
	tinyChain  = Dimensions{Layers: 2, Width: 128, MLPWidth: 128, Heads: 2, KeyHeads: 2, HeadWidth: 64}
	h3         = Dimensions{Layers: 4, Width: 5376, MLPWidth: 14336, Heads: 56, KeyHeads: 56, HeadWidth: 128}
	qwen3Small = Dimensions{Layers: 28, Width: 1024, MLPWidth: 3072, Heads: 16, KeyHeads: 8, HeadWidth: 128, Vocabulary: 151936}
	qwen3Large = Dimensions{Layers: 36, Width: 2560, MLPWidth: 9728, Heads: 32, KeyHeads: 8, HeadWidth: 128, Vocabulary: 151936}

	qwen35Small = Dimensions{
		Layers: 24, Width: 1024, MLPWidth: 3584, Heads: 8, KeyHeads: 2, HeadWidth: 256, Vocabulary: 248320,
		Hybrid: Hybrid{Interval: 4, KeyHeads: 16, ValueHeads: 16, KeyWidth: 128, ValueWidth: 128},
	}
)

// CheckTrials is what `weft check` runs.
var CheckTrials = slices.Concat(kernelTrials(Check), []Trial{
	{"chain_dit", Chain{Architecture: DiT(tinyChain), Sequences: 1, Tokens: 24}},
	{"chain_moss", Chain{Architecture: MOSS(tinyChain), Sequences: 1, Tokens: 24}},
	{"chain_encoder", Chain{Architecture: Encoder(tinyChain), Sequences: 1, Tokens: 24}},
	{"chain_vit", Chain{Architecture: ViT(tinyChain), Sequences: 2, Tokens: 12}},
	{"model_prompt", Decoding{Dimensions: Tiny, Prompt: 24}},
	{"model_decode", Decoding{Dimensions: Tiny, Decode: 8}},
	{"hybrid_prompt", Decoding{Dimensions: TinyHybrid, Prompt: 24}},
	{"hybrid_decode", Decoding{Dimensions: TinyHybrid, Decode: 8}},
	{"hybrid_decode_kv8", Decoding{Dimensions: TinyHybrid, Decode: 8, KVBits: 8}},
})

// BenchmarkTrials is what `weft bench` runs.
var BenchmarkTrials = slices.Concat(kernelTrials(Benchmarks), []Trial{
	{"chain_dit_block", Chain{Architecture: DiT(h3), Sequences: 1, Tokens: 4096, Distinct: 12}},
	{"chain_dit_streamed", Chain{Architecture: DiT(h3), Sequences: 1, Tokens: 4096, Distinct: 12, Placement: chain.Streamed}},
	{"qwen3_0.6b_prompt512", Decoding{Dimensions: qwen3Small, Prompt: 512}},
	{"qwen3_0.6b_decode", Decoding{Dimensions: qwen3Small, Decode: 128}},
	{"qwen3_4b_prompt512", Decoding{Dimensions: qwen3Large, Prompt: 512}},
	{"qwen3_4b_decode", Decoding{Dimensions: qwen3Large, Decode: 128}},
	{"qwen3.5_0.8b_prompt512", Decoding{Dimensions: qwen35Small, Prompt: 512}},
	{"qwen3.5_0.8b_decode", Decoding{Dimensions: qwen35Small, Decode: 128}},
	{"qwen3.5_0.8b_decode_kv4", Decoding{Dimensions: qwen35Small, Decode: 128, KVBits: 4}},
})
