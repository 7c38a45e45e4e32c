package main

import (
	"embed"
	"encoding/binary"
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
		dts, as, biases := floats(host.Bytes(dt)), floats(host.Bytes(a)), floats(host.Bytes(dtBias))
		steps, logDecays := floats(host.Bytes(step)), floats(host.Bytes(logDecay))
		for i := range tokens * heads {
			token, head := i/heads, i%heads
			at := token*stride + head
			size := softplus(dts.get(at) + biases.get(head))
			steps.set(i, size)
			logDecays.set(i, -max(heavyTail(as.get(at)), leastRate)*size)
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

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

func heavyTail(x float64) float64 { return max(x, 0) + 1/(1-min(x, 0)) }

// floats is the memory of an F32 tensor.
type floats []byte

func (f floats) get(i int) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(f[4*i:])))
}

func (f floats) set(i int, value float64) {
	binary.LittleEndian.PutUint32(f[4*i:], math.Float32bits(float32(value)))
}
