package chain

import (
	"fmt"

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
	Head      *kernels.Weights // [vocabulary, width]; it may be the Embedding, and Embed needs none

	Rotary       kernels.Rotary // optional
	MaxPositions int            // the longest sequence
}

func (d *Decoder) check() error {
	switch {
	case d == nil || d.Device == nil || d.Embedding.Rows() == 0:
		return errs.Invalid("a decoder needs a Device and an Embedding")
	case d.MaxPositions < 1:
		return errs.Invalid("MaxPositions is %d", d.MaxPositions)
	}
	if err := d.Blocks.check(); err != nil {
		return err
	}
	if d.Blocks.planned() {
		return errs.Invalid("a decoder's weights cannot come from kernels.PlanWeights")
	}
	return nil
}

// checkTokens checks tokens that are to follow so many others.
func (d *Decoder) checkTokens(before int, tokens []int) error {
	if len(tokens) == 0 {
		return errs.Invalid("there are no tokens to feed")
	}
	if needed := before + len(tokens); needed > d.MaxPositions {
		return fmt.Errorf("%w: %d tokens are needed, and the model takes %d", ErrContextFull, needed, d.MaxPositions)
	}
	for i, token := range tokens {
		if token < 0 || token >= d.Embedding.Rows() {
			return errs.Invalid("token %d is %d, and the vocabulary has %d", i, token, d.Embedding.Rows())
		}
	}
	return nil
}

// pieceTokens returns how much of a long input goes into one submission. Pieces also bound the scratch memory.
// Each reads all the weights, so an integrated GPU does not get the shorter ones of submissionWork.
func (d *Decoder) pieceTokens() int {
	const least, most = 16, 512
	budget, perToken := briefWork(d.Device), 0.0
	for _, block := range d.Blocks {
		perToken += block.MLP.work() // which is most of it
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

func (d *Decoder) recordStep(shape stepShape, angles hal.Tensor, past []memory) *step {
	cmd := d.Device.Commands()
	s := &step{stepShape: shape, cmd: cmd, input: make([]uint32, 1+shape.tokens)}
	input := cmd.Scratch(hal.U32, len(s.input))
	hal.Upload(cmd, input, s.input)
	r := recorder{cmd: cmd, angles: angles, past: past, position: input.Slice(0, 0, 1)}

	cmd.Label("embed")
	x := cmd.Scratch(hal.F32, shape.tokens, d.Embedding.Cols())
	kernels.Embed(cmd, x, input.Slice(0, 1, len(s.input)), d.Embedding)
	last := r.blocks(d.Blocks, x)
	if shape.result == nothing {
		return s
	}

	if shape.result != allLogits {
		x, last.branch = x.Slice(0, shape.tokens-1, shape.tokens), last.branch.Slice(0, shape.tokens-1, shape.tokens)
	}
	normed := cmd.Scratch(hal.F32, x.Shape()...)
	r.add(normed, x, last, kernels.RowOptions{Norm: d.Norm})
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
