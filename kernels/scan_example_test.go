package kernels_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/weft/weft"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// With every size 1, a scan is a running sum that decays. examples/mamba3 has a whole layer.
func ExampleMIMOScan() {
	ctx := context.Background()
	device, err := weft.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer device.Close()
	scalar := func(value float32, shape ...int) hal.Tensor {
		t, err := hal.FromSlice(ctx, device, hal.F32, []float32{value}, shape...)
		if err != nil {
			log.Fatal(err)
		}
		return t
	}
	state, err := kernels.NewScanState(ctx, device, kernels.ScanShape{Sequences: 1, Heads: 1, HeadWidth: 1, StateWidth: 1, Rank: 1})
	if err != nil {
		log.Fatal(err)
	}

	zero, one, y := scalar(0, 1, 1, 1), scalar(1, 1, 1, 1), scalar(0, 1, 1, 1, 1)
	inputs := kernels.ScanInputs{
		C: scalar(1, 1, 1, 1, 1, 1), B: scalar(1, 1, 1, 1, 1, 1), X: scalar(8, 1, 1, 1, 1),
		LogDecay: scalar(-math.Ln2, 1, 1, 1), Step: one, Trap: zero,
	}
	weights := kernels.ScanWeights{CBias: zero, BBias: zero, MixX: one, MixOut: one}
	result := make([]float32, 1)
	cmd := device.Commands()
	kernels.MIMOScan(cmd, y, inputs, weights, kernels.ScanOptions{State: state})
	hal.Download(cmd, result, y)

	// Each run goes on from the state that the last one left.
	for range 3 {
		if err := cmd.Run(ctx); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.2f\n", result[0])
	}
	// Output:
	// 4.00
	// 8.00
	// 10.00
}
