package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// A query that sees one token gets that token's value, as the cache has rounded it.
func ExampleAttentionTurbo() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()

	const capacity, width = 16, 32
	codeBytes, norms, err := kernels.TurboSizes(8, width)
	if err != nil {
		log.Fatal(err)
	}
	cache := kernels.TurboCache{
		Codes: must(device.NewTensor(hal.U8, capacity, 1, codeBytes)),
		Norms: must(device.NewTensor(hal.F32, capacity, 1, norms)),
	}
	head := make([]float32, width)
	copy(head, []float32{1, -2, 3})

	cmd := device.Commands()
	x, out, position := cmd.Scratch(hal.F32, 1, 1, width), cmd.Scratch(hal.F32, 1, 1, width), cmd.Scratch(hal.U32, 1)
	hal.Upload(cmd, x, head)
	hal.Upload(cmd, position, []uint32{0})
	kernels.AppendTurbo(cmd, cache, x, kernels.RotateOptions{Position: position})
	kernels.AttentionTurbo(cmd, out, x, cache, cache, kernels.AttentionOptions{Causal: true, Position: position})
	hal.Download(cmd, head, out)
	if err := cmd.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d bytes and %d norm: %.1f\n", codeBytes, norms, head[:3])
	// Output: 32 bytes and 1 norm: [1.0 -2.0 3.0]
}
