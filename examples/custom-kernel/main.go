// Command custom-kernel runs a kernel of its own, a row softmax, on whichever device weft finds.
// Set WEFT_BACKEND to metal, vulkan, wgpu or cpu to choose one. docs/custom-kernels.md is the manual.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/weft/weft"
	"github.com/weft/weft/hal"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	device, err := weft.Open()
	if err != nil {
		return err
	}
	defer device.Close()
	log.Println("running on", device.Info())

	const rows, width = 2, 4
	masked := float32(math.Inf(-1))
	scores, err := hal.FromSlice(ctx, device, hal.F32, []float32{
		1, 2, 3, 4,
		1000, 1000, masked, 999,
	}, rows, width)
	if err != nil {
		return err
	}

	cmd := device.Commands()
	defer cmd.Close()
	softmax(cmd, scores, scores, 1)
	if err := cmd.Run(ctx); err != nil {
		return err
	}
	probabilities, err := hal.Read[float32](ctx, scores)
	if err != nil {
		return err
	}
	for row := range slices.Chunk(probabilities, width) {
		fmt.Printf("%.3f\n", row)
	}
	return nil
}
