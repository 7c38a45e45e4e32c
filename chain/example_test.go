package chain_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/weft/weft"
	"github.com/weft/weft/chain"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// averagingBlock returns a block of width 2 that adds the mean of all normed rows to each row.
func averagingBlock(ctx context.Context, device *hal.Device) chain.Block {
	linear := func(rows int, values ...float32) chain.Linear {
		matrix := must(quant.Encode(quant.F16, values, rows, len(values)/rows))
		return chain.Linear{Weights: must(kernels.PlanWeights(ctx, device, kernels.Source{Matrix: matrix}))}
	}
	return chain.Block{
		Mixer: chain.Attention{
			QKV:   linear(6, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1), // q and k are 0, and v is the input
			Out:   linear(2, 1, 0, 0, 1),
			Heads: 1, KeyHeads: 1, HeadWidth: 2,
		},
		MLP: chain.MLP{GateUp: linear(2, 0, 0, 0, 0), Down: linear(2, 0, 0)},
	}
}

func ExampleNew() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()

	stack := chain.Stack{averagingBlock(ctx, device), averagingBlock(ctx, device)}
	blocks := must(chain.New(device, stack, chain.Options{Placement: chain.Streamed}))
	defer blocks.Close()

	x := []float32{3, -3}
	report := must(blocks.Run(ctx, x, chain.Input{}))
	fmt.Printf("%.1f after %d streamed blocks\n", x, report.Memory.Streamed)
	// Output: [5.0 -5.0] after 2 streamed blocks
}

// The steps of a diffusion have one shape, and differ in their modulation.
func ExampleChain_Run() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()
	blocks := must(chain.New(device, chain.Stack{averagingBlock(ctx, device)}, chain.Options{}))
	defer blocks.Close()

	x, modulation := []float32{1, 1, 2, -2}, make([]float32, 6*blocks.Width())
	for _, gate := range []float32{0.5, 2} {
		copy(modulation[2*blocks.Width():], []float32{gate, gate})
		report := must(blocks.Run(ctx, x, chain.Input{Modulation: modulation}))
		fmt.Printf("%.1f replayed: %v\n", x, report.Replayed)
	}
	// Output:
	// [1.5 1.0 2.5 -2.0] replayed: false
	// [3.8 0.9 4.8 -2.1] replayed: true
}

// The last token is left for the next call to feed.
func ExampleSequence_Greedy() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()
	sequence := must(recurrentDecoder(ctx, device).NewSequence())
	defer sequence.Close()

	for token, err := range sequence.Greedy(ctx, []int{0, 1}, 3) {
		fmt.Println(must(token, err), "after", sequence.Len(), "tokens")
	}
	// Output:
	// 0 after 2 tokens
	// 0 after 3 tokens
	// 0 after 4 tokens
}

// A recurrent state cannot be cut short, so a sequence that has one goes back to its Mark.
func ExampleSequence_Rewind() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()
	sequence := must(recurrentDecoder(ctx, device).NewSequence())
	defer sequence.Close()

	if err := errors.Join(sequence.Feed(ctx, 0, 1, 1), sequence.Mark(ctx), sequence.Feed(ctx, 1, 0)); err != nil {
		log.Fatal(err)
	}
	for _, length := range []int{4, 2} {
		err := sequence.Rewind(ctx, length)
		fmt.Println(sequence.Len(), err)
	}
	// Output:
	// 3 <nil>
	// 0 <nil>
}

// recurrentDecoder returns a model of two tokens and one DeltaNet, all of whose weights are 1.
func recurrentDecoder(ctx context.Context, device *hal.Device) *chain.Decoder {
	ones := func(rows, cols int) []float32 { return slices.Repeat([]float32{1}, rows*cols) }
	linear := func(rows, cols int) chain.Linear {
		matrix := must(quant.Encode(quant.F16, ones(rows, cols), rows, cols))
		return chain.Linear{Weights: must(kernels.NewWeights(ctx, device, matrix))}
	}
	one, embedding := must(hal.FromSlice(ctx, device, hal.F32, ones(1, 1), 1)), linear(2, 2).Weights
	block := chain.Block{
		Mixer: chain.DeltaNet{
			In: linear(6, 2), Out: linear(2, 1), // q, k, v, z, a and b are a row each
			Taps:     must(hal.FromSlice(ctx, device, hal.F32, ones(3, 4), 3, 4)),
			Weights:  kernels.DeltaWeights{LogRate: one, StepBias: one},
			KeyHeads: 1, ValueHeads: 1, KeyWidth: 1, ValueWidth: 1,
		},
		MLP: chain.MLP{GateUp: linear(2, 2), Down: linear(2, 1)},
	}
	return &chain.Decoder{Device: device, Embedding: embedding, Head: embedding, Blocks: chain.Stack{block}, MaxPositions: 16}
}
