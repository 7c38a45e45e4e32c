// Package chain runs stacks of transformer blocks that stay on the device.
//
// Every stack is made of one description, the [Block]. A [Decoder] puts an
// embedding before a stack and an output head after it, and a [Sequence] feeds it tokens.
// Descriptions only refer to their weights: whoever made those closes them.
package chain

import (
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// Block is two steps on the residual stream x, F32 [tokens, width]:
//
//	x += Mixer(norm(x; MixerNorm))
//	x += MLP(norm(x; MLPNorm))
type Block struct {
	MixerNorm kernels.NormOptions
	Mixer     Mixer
	MLPNorm   kernels.NormOptions
	MLP       MLP
}

// Mixer is the part of a block through which tokens see each other. It owns
// whatever it remembers of earlier tokens. [Attention] is a Mixer.
type Mixer interface {
	// check reports what makes the description unusable, beyond what the kernels would.
	check() error
	// newMemory returns the state of one sequence, with room for some tokens.
	newMemory(device *hal.Device, capacity int) (memory, error)
	// mix records out = mixer(in). The memory is nil in a pass without a past.
	mix(cmd *hal.Commands, out, in hal.Tensor, pass Pass, past memory)
}

// memory is a mixer's state: a KV cache, or a recurrent state of fixed size.
// Each tensor's first axis is the one that grows, and a pass at position 0 starts afresh.
type memory []hal.Tensor

func (m memory) close() {
	for _, t := range m {
		t.Close()
	}
}

// Linear is a projection y = Weights·x + Bias.
type Linear struct {
	Weights *kernels.Weights
	Bias    hal.Tensor // F32; optional
}

func (l Linear) apply(cmd *hal.Commands, y, x hal.Tensor) {
	cmd.Label("matmul")
	kernels.MatMul(cmd, y, x, l.Weights, kernels.MatMulOptions{Bias: l.Bias, Precise: true})
}

// MLP is Down(silu(gate) ⊙ up), where the rows of GateUp are the gate's and then the up projection's.
type MLP struct {
	GateUp, Down Linear
}

func (m MLP) apply(cmd *hal.Commands, out, in hal.Tensor) {
	tokens, width := in.Dim(0), m.Down.Weights.Cols()
	gateUp, hidden := cmd.Scratch(hal.F32, tokens, 2*width), cmd.Scratch(hal.F32, tokens, width)
	defer cmd.Recycle(gateUp)
	defer cmd.Recycle(hidden)

	m.GateUp.apply(cmd, gateUp, in)
	cmd.Label("swiglu")
	kernels.SwiGLU(cmd, hidden, gateUp.Slice(1, 0, width), gateUp.Slice(1, width, 2*width), kernels.SwiGLUOptions{})
	m.Down.apply(cmd, out, hidden)
}
