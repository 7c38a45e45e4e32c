package chain

import (
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/kernels"
)

// Decoder is a causal language model: logits = Head·norm(Blocks(Embedding[token]); Norm).
// Any number of sequences can use one Decoder at the same time.
type Decoder struct {
	Device    *hal.Device
	Embedding *kernels.Weights // [vocabulary, width]
	Blocks    Stack
	Norm      kernels.NormOptions
	Head      *kernels.Weights // [vocabulary, width]; it may be the Embedding

	Rotary       kernels.Rotary // optional
	MaxPositions int            // the longest sequence
}

func (d *Decoder) check() error {
	switch {
	case d == nil || d.Device == nil || d.Embedding.Rows() == 0 || d.Head.Rows() == 0:
		return errs.Invalid("a decoder needs a Device, an Embedding and a Head")
	case d.MaxPositions < 1:
		return errs.Invalid("MaxPositions is %d", d.MaxPositions)
	}
	return d.Blocks.check()
}

// pieceTokens returns how much of a long input goes into one submission. Pieces bound the scratch
// memory, the wait after a cancellation, and the time that a desktop's watchdog sees.
func (d *Decoder) pieceTokens() int {
	const least, most = 16, 512
	caps := d.Device.Capabilities()
	budget := 0.4e12 // multiply-adds in the MLPs, which are most of the work
	if caps.Go {
		budget = 0.004e12
	} else if len(caps.Matrices) > 0 {
		budget = 2e12
	}
	perToken := 0.0
	for _, block := range d.Blocks {
		perToken += 3 * float64(block.MLP.Down.Weights.Rows()) * float64(block.MLP.Down.Weights.Cols())
	}
	tokens := most
	for tokens > least && float64(tokens)*perToken > budget {
		tokens /= 2
	}
	return tokens
}

// result is what a step brings back to the host.
type result int

const (
	nothing    result = iota
	lastToken         // the argmax of the last token's logits
	lastLogits        // [vocabulary]
	allLogits         // [tokens, vocabulary]
)

// stepShape is all that a recorded step depends on.
type stepShape struct {
	tokens int
	result result
}

// step is the recorded work for some tokens. It is replayed at any position.
type step struct {
	stepShape
	cmd    *hal.Commands
	input  []uint32 // the position, then the tokens
	token  []uint32
	logits []float32
}

func (d *Decoder) recordStep(shape stepShape, pass Pass) *step {
	cmd := d.Device.Commands()
	s := &step{stepShape: shape, cmd: cmd, input: make([]uint32, 1+shape.tokens)}
	input := cmd.Scratch(hal.U32, len(s.input))
	hal.Upload(cmd, input, s.input)
	pass.position = input.Slice(0, 0, 1)

	cmd.Label("embed")
	x := cmd.Scratch(hal.F32, shape.tokens, d.Embedding.Cols())
	kernels.Embed(cmd, x, input.Slice(0, 1, len(s.input)), d.Embedding)
	branch := d.Blocks.recordOpen(cmd, x, pass)
	if shape.result == nothing {
		return s
	}

	if shape.result != allLogits {
		x, branch = x.Slice(0, shape.tokens-1, shape.tokens), branch.Slice(0, shape.tokens-1, shape.tokens)
	}
	cmd.Label("norm")
	normed := cmd.Scratch(hal.F32, x.Shape()...)
	kernels.AddNorm(cmd, normed, x, branch, d.Norm)
	cmd.Label("head")
	logits := cmd.Scratch(hal.F32, x.Dim(0), d.Head.Rows())
	kernels.MatMul(cmd, logits, normed, d.Head, kernels.MatMulOptions{Precise: true})

	cmd.Label("result")
	if shape.result == lastToken {
		s.token = make([]uint32, 1)
		token := cmd.Scratch(hal.U32, 1)
		kernels.Argmax(cmd, token, logits)
		hal.Download(cmd, s.token, token)
	} else {
		s.logits = make([]float32, logits.Len())
		hal.Download(cmd, s.logits, logits)
	}
	return s
}
