package chain_test

import (
	"context"
	"fmt"
	"log"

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
