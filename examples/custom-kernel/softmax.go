package main

import (
	"embed"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/hal"
)

//go:embed softmax.wgsl
var files embed.FS

// Devices keep pipelines by the library's identity, so it is made once.
var library = hal.NewLibrary(files)

// threads is the size of a workgroup. WebGPU's least limits allow it, and every subgroup size divides it.
const threads = 128

// softmax records y = softmax(scale·x) over each row of two F32 matrices, which may be the same one.
// An element of -Inf is masked, and a row of nothing else gives zeros.
func softmax(cmd *hal.Commands, y, x hal.Tensor, scale float32) {
	if err := checkSoftmax(y, x, scale); err != nil {
		cmd.Fail(fmt.Errorf("softmax: %w", err))
		return
	}
	cmd.Dispatch(hal.Dispatch{
		Program: hal.Program{
			Library:   library,
			Path:      "softmax.wgsl",
			Constants: map[string]any{"THREADS": threads, "SUBGROUP": cmd.Device().Capabilities().SubgroupSize},
			Go:        func(host hal.Host) { softmaxOnHost(host, y, x, scale) },
		},
		Grid:   []int{x.Dim(0)},
		In:     map[string]hal.Tensor{"x": x},
		Out:    map[string]hal.Tensor{"y": y},
		Params: map[string]any{"width": x.Dim(1), "x_stride": x.Stride(0), "y_stride": y.Stride(0), "scale": scale},
	})
}

// checkSoftmax keeps the kernel within its tensors, which nothing does on the device.
func checkSoftmax(y, x hal.Tensor, scale float32) error {
	for _, t := range []hal.Tensor{y, x} {
		if err := t.Err(); err != nil {
			return err
		}
		if t.DType() != hal.F32 || t.Rank() != 2 || t.Stride(1) != 1 {
			return fmt.Errorf("%w: %v is not an f32 matrix with contiguous rows", hal.ErrInvalid, t)
		}
	}
	switch {
	case !slices.Equal(y.Shape(), x.Shape()):
		return fmt.Errorf("%w: y is %v, and x is %v", hal.ErrInvalid, y, x)
	case y.Overlaps(x) && !y.Same(x):
		return fmt.Errorf("%w: y overlaps x without being the same view", hal.ErrInvalid)
	case !(scale > 0 && scale <= math.MaxFloat32):
		return fmt.Errorf("%w: scale is %v, and must be positive and finite", hal.ErrInvalid, scale)
	}
	return nil
}

func softmaxOnHost(host hal.Host, y, x hal.Tensor, scale float32) {
	inputs, outputs, width := hal.Elements[float32](host, x), hal.Elements[float32](host, y), x.Dim(1)
	host.Parallel(x.Dim(0), func(from, to int) {
		for row := from; row < to; row++ {
			in, out := inputs[row*x.Stride(0):][:width], outputs[row*y.Stride(0):][:width]
			top, sum := max(slices.Max(in), -math.MaxFloat32), 0.0
			for i, value := range in {
				out[i] = float32(math.Exp(float64(scale * (value - top))))
				sum += float64(out[i])
			}
			for i := range out {
				out[i] /= float32(max(sum, 1))
			}
		}
	})
}
