package chain

import (
	"cmp"
	"fmt"
	"slices"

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
	// KVBits is the size of a key's or a value's entries in a sequence's cache. 0 and 16 mean
	// f16. 8 and 4 mean a kernels.TurboCache, for heads whose width is a power of two from 32 to 512.
	KVBits int
}

// Check returns what makes the description unusable, as NewSequence and Embed would.
func (d *Decoder) Check() error {
	_, err := d.memoryForms()
	return err
}

// Memory returns the bytes that a sequence remembers: those of the recurrent
// state, and those of the KV cache for each token. Both are 0 if Check fails.
func (d *Decoder) Memory() (fixed, perToken int) {
	blocks, _ := d.memoryForms()
	for _, forms := range blocks {
		fixed += bytesOf(forms.state)
		perToken += bytesOf(forms.cache)
	}
	return fixed, perToken
}

// memoryForms checks the decoder, and describes the memory of each block.
func (d *Decoder) memoryForms() ([]memoryForms, error) {
	if err := d.checkParts(); err != nil {
		return nil, err
	}
	blocks := make([]memoryForms, len(d.Blocks))
	for i, block := range d.Blocks {
		var err error
		if blocks[i], err = block.Mixer.remembers(cmp.Or(d.KVBits, halfBits)); err != nil {
			return nil, fmt.Errorf("block %d, with KVBits of %d: %w", i, d.KVBits, err)
		}
	}
	return blocks, nil
}

func (d *Decoder) checkParts() error {
	switch {
	case d == nil || d.Device == nil || d.Embedding.Rows() == 0:
		return errs.Invalid("a decoder needs a Device and an Embedding")
	case d.MaxPositions < 1:
		return errs.Invalid("MaxPositions is %d", d.MaxPositions)
	case !slices.Contains([]int{0, 4, 8, halfBits}, d.KVBits):
		return errs.Invalid("KVBits is %d, and must be 4, 8 or 16", d.KVBits)
	}
	if err := d.Blocks.check(); err != nil {
		return err
	}
	if d.Blocks.planned() {
		return errs.Invalid("a decoder's weights cannot come from kernels.PlanWeights")
	}
	return nil
}

// checkTokens checks tokens with which a sequence needs so many positions.
func (d *Decoder) checkTokens(tokens []int, needed int) error {
	if len(tokens) == 0 {
		return errs.Invalid("there are no tokens to feed")
	}
	if needed > d.MaxPositions {
		return fmt.Errorf("%w: %d tokens are needed, and the model takes %d", ErrContextFull, needed, d.MaxPositions)
	}
	for i, token := range tokens {
		if token < 0 || token >= d.Embedding.Rows() {
			return errs.Invalid("token %d is %d, and the vocabulary has %d", i, token, d.Embedding.Rows())
		}
	}
	return nil
}
