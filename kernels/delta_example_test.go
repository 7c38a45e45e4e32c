package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// With β = 1 and no decay, the state is a dictionary in which a key's new value replaces its old one.
func ExampleGatedDelta() {
	ctx := context.Background()
	device, err := weft.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer device.Close()
	tensor := func(values []float32, shape ...int) hal.Tensor {
		t, err := hal.FromSlice(ctx, device, hal.F32, values, shape...)
		if err != nil {
			log.Fatal(err)
		}
		return t
	}

	// Each token asks for the first key. The answers are divided by √4.
	inputs := kernels.DeltaInputs{
		Q: tensor([]float32{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}, 3, 1, 4),
		K: tensor([]float32{1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0}, 3, 1, 4),
		V: tensor([]float32{10, 20, 30}, 3, 1, 1),
		A: tensor([]float32{-20, -20, -20}, 3, 1),
		B: tensor([]float32{20, 20, 20}, 3, 1),
	}
	weights := kernels.DeltaWeights{LogRate: tensor([]float32{0}, 1), StepBias: tensor([]float32{0}, 1)}
	result := make([]float32, 3)
	cmd := device.Commands()
	out := cmd.Scratch(hal.F32, 3, 1, 1)
	kernels.GatedDelta(cmd, out, inputs, weights, kernels.DeltaOptions{})
	hal.Download(cmd, result, out)
	if err := cmd.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", result)
	// Output: [5.00 5.00 15.00]
}
