package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// One channel, fed in two pieces. The state carries the last two inputs from the first piece to the second.
func ExampleCausalConv() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()

	x := must(hal.FromSlice(ctx, device, hal.F32, []float32{1, 2, 3, 4, 5}, 5, 1))
	taps := must(hal.FromSlice(ctx, device, hal.F32, []float32{100, 10, 1}, 1, 3))
	options := kernels.ConvOptions{State: must(hal.FromSlice(ctx, device, hal.F32, []float32{0, 0}, 2, 1))}
	out := must(device.NewTensor(hal.F32, 5, 1))

	cmd := device.Commands()
	kernels.CausalConv(cmd, out.Slice(0, 0, 3), x.Slice(0, 0, 3), taps, options)
	kernels.CausalConv(cmd, out.Slice(0, 3, 5), x.Slice(0, 3, 5), taps, options)
	if err := cmd.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(hal.Read[float32](ctx, out)), must(hal.Read[float32](ctx, options.State)))
	// Output: [1 12 123 234 345] [4 5]
}
