package main

import (
	"embed"
	"math"

	"github.com/weft/weft/hal"
)

//go:embed discretize.wgsl
var sources embed.FS

var library = hal.NewLibrary(sources)

// leastRate keeps every head forgetting.
const leastRate = 1e-4

// discretize records the one step of the layer that weft has no kernel for: each head's step Δ and log decay A·Δ.
//
// All are F32. step and logDecay are contiguous [tokens, H], dt and a are [tokens, H] columns of one matrix, and dtBias is [H].
func discretize(cmd *hal.Commands, step, logDecay, dt, a, dtBias hal.Tensor) {
	const threads = 64
	tokens, heads, stride := dt.Dim(0), dt.Dim(1), dt.Stride(0)

	onCPU := func(host hal.Host) {
		dts, as, biases := hal.Elements[float32](host, dt), hal.Elements[float32](host, a), hal.Elements[float32](host, dtBias)
		steps, logDecays := hal.Elements[float32](host, step), hal.Elements[float32](host, logDecay)
		for i := range steps {
			token, head := i/heads, i%heads
			at := token*stride + head
			steps[i] = softplus(dts[at] + biases[head])
			logDecays[i] = -max(heavyTail(as[at]), leastRate) * steps[i]
		}
	}
	cmd.Dispatch(hal.Dispatch{
		Program: hal.Program{Library: library, Path: "discretize.wgsl", Constants: map[string]any{"THREADS": threads}, Go: onCPU},
		Grid:    []int{(tokens*heads + threads - 1) / threads},
		In:      map[string]hal.Tensor{"dt": dt, "a": a, "dt_bias": dtBias},
		Out:     map[string]hal.Tensor{"steps": step, "log_decays": logDecay},
		Params:  map[string]any{"tokens": tokens, "heads": heads, "stride": stride, "least_rate": leastRate},
	})
}

func softplus(x float32) float32 {
	return max(x, 0) + float32(math.Log1p(math.Exp(-math.Abs(float64(x)))))
}

func heavyTail(x float32) float32 { return max(x, 0) + 1/(1-min(x, 0)) }
