package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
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

func ExampleMatMul() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()

	matrix := must(quant.Encode(quant.F16, []float32{1, 2, 3, 4, 5, 6}, 2, 3))
	w := must(kernels.NewWeights(ctx, device, matrix))
	x := must(hal.FromSlice(ctx, device, hal.F32, []float32{1, 0, -2}, 1, 3))
	y := must(device.NewTensor(hal.F32, 1, 2))

	cmd := device.Commands()
	kernels.MatMul(cmd, y, x, w, kernels.MatMulOptions{})
	if err := cmd.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(hal.Read[float32](ctx, y)))
	// Output: [-5 -8]
}

// The MLP of a block, with its norm and its residual, is two products.
func ExampleMatMulOptions() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()

	gateUp := must(kernels.NewWeights(ctx, device, must(quant.Encode(quant.F16, []float32{10, -10, 3, 1}, 2, 2))))
	down := must(kernels.NewWeights(ctx, device, must(quant.Encode(quant.F16, []float32{1, 0.5}, 2, 1))))
	x := must(hal.FromSlice(ctx, device, hal.F32, []float32{4, -4}, 1, 2))

	cmd := device.Commands()
	hidden := cmd.Scratch(hal.F32, 1, 1)
	kernels.MatMul(cmd, hidden, x, gateUp, kernels.MatMulOptions{Norm: &kernels.NormOptions{}, SwiGLU: true}) // silu(20) · 2
	kernels.MatMul(cmd, x, hidden, down, kernels.MatMulOptions{Accumulate: true})
	if err := cmd.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", must(hal.Read[float32](ctx, x)))
	// Output: [44.0 16.0]
}

// One recording serves every step of decoding, since the position is read when it runs.
func ExampleAttention() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()

	const capacity, heads, width = 16, 1, 8
	cache := must(device.NewTensor(hal.F16, capacity, heads, width))
	query := must(hal.FromSlice(ctx, device, hal.F32, make([]float32, width), 1, heads, width))
	position, token, result := []uint32{0}, make([]float32, width), make([]float32, width)

	cmd := device.Commands()
	at, in, out := cmd.Scratch(hal.U32, 1), cmd.Scratch(hal.F32, 1, heads, width), cmd.Scratch(hal.F32, 1, heads, width)
	hal.Upload(cmd, at, position)
	hal.Upload(cmd, in, token)
	kernels.Append(cmd, cache, in, kernels.RotateOptions{Position: at})
	kernels.Attention(cmd, out, query, cache, cache, kernels.AttentionOptions{Causal: true, Position: at})
	hal.Download(cmd, result, out)

	// A query of zeros averages the tokens so far.
	for i, value := range []float32{2, 4, 9} {
		position[0], token[0] = uint32(i), value
		if err := cmd.Run(ctx); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.1f\n", result[0])
	}
	// Output:
	// 2.0
	// 3.0
	// 5.0
}

// Each token takes its gate and its shift from its own entry of a table.
func ExampleRowOp() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()

	x := must(hal.FromSlice(ctx, device, hal.F32, []float32{1, 1, 1, 1}, 2, 2))
	y := must(hal.FromSlice(ctx, device, hal.F32, []float32{2, -4, 2, -4}, 2, 2))
	table := must(hal.FromSlice(ctx, device, hal.F32, []float32{0, 0, 10, 10, 1, 1, 20, 20}, 2, 4))
	index := must(hal.FromSlice(ctx, device, hal.U32, []uint32{1, 0}, 2))
	out := must(device.NewTensor(hal.F16, 2, 2))

	cmd := device.Commands()
	kernels.RowOp(cmd, out, x, y, kernels.RowOptions{Gate: table.Slice(1, 0, 2), Shift: table.Slice(1, 2, 4), Index: index})
	if err := cmd.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(hal.Read[float32](ctx, x)))
	fmt.Printf("%.0f\n", must(hal.Read[float32](ctx, out)))
	// Output:
	// [3 -3 1 1]
	// [21 19 11 11]
}

// The q, k and v of each head lie side by side in a panel, and are normed there.
func ExampleRotateQKV() {
	ctx := context.Background()
	device := must(weft.Open())
	defer device.Close()

	const tokens, heads, width = 1, 1, 4
	panel := must(hal.FromSlice(ctx, device, hal.F16, []float32{3, 3, 3, 3, 8, 0, 0, 0, 5, 6, 7, 8}, tokens, heads, 3*width))
	q, k, v := panel.Slice(2, 0, width), panel.Slice(2, width, 2*width), panel.Slice(2, 2*width, 3*width)

	cmd := device.Commands()
	kernels.RotateQKV(cmd, q, k, v, kernels.QKVOptions{QNorm: &kernels.NormOptions{Scale: 0.5}, KNorm: &kernels.NormOptions{}})
	if err := cmd.Run(ctx); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", must(hal.Read[float32](ctx, panel)))
	// Output: [0.5 0.5 0.5 0.5 2.0 0.0 0.0 0.0 5.0 6.0 7.0 8.0]
}
