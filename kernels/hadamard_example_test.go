package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// The transform spreads an outlier over its row, which then quantises well. The undo gathers it again.
func ExampleHadamard() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()

	row, spread := make([]float32, 64), make([]float32, 64)
	row[3] = 80

	cmd := device.Commands()
	x := cmd.Scratch(hal.F32, 64)
	hal.Upload(cmd, x, row)
	kernels.Hadamard(cmd, x, x, kernels.HadamardOptions{Form: kernels.HadamardPremultiply})
	hal.Download(cmd, spread, x)
	kernels.Hadamard(cmd, x, x, kernels.HadamardOptions{Form: kernels.HadamardUndo})
	hal.Download(cmd, row, x)
	if err := cmd.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println(spread[:6], row[3])
	// Output: [10 -10 -10 10 10 -10] 80
}
