package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/kernels"
)

// ErrContextFull reports tokens past a decoder's MaxPositions.
var ErrContextFull = errors.New("the context is full")

var errLogitsNotFinite = fmt.Errorf("%w: a weight is not, or a key or a value overflowed the f16 cache", ErrNotFinite)

const (
	// allLogitsPiece bounds the tokens whose logits are on the device at one time.
	allLogitsPiece = 128
	// capacityUnit is the least that a sequence's memory grows by, in tokens.
	capacityUnit = 256
	// keptSteps bounds the recordings that a sequence keeps for replay.
	keptSteps = 4
)

// Sequence is one text going through a decoder. It holds the mixers' memory,
// which grows as needed. One goroutine at a time may use it.
//
// Feeding tokens in any pieces gives the same logits, within rounding.
// After an error, Len tells how many tokens have gone in.
type Sequence struct {
	decoder          Decoder
	length, capacity int
	piece            int // the most tokens in one submission
	angles           hal.Tensor
	past             []memory
	steps            []*step // the latest last
	closed           bool
}

// NewSequence returns an empty sequence.
func (d *Decoder) NewSequence() (*Sequence, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	if d.Head.Rows() == 0 {
		return nil, errs.Invalid("the decoder has no Head, so it can only Embed")
	}
	s := &Sequence{decoder: *d, piece: d.pieceTokens(), past: make([]memory, len(d.Blocks))}
	s.decoder.Blocks = d.Blocks.clone()
	return s, nil
}

// Len returns the number of tokens that have been fed.
func (s *Sequence) Len() int { return s.length }

// Reset empties the sequence, and keeps its memory and its recordings for the next text.
func (s *Sequence) Reset() { s.length = 0 }

// Close frees the sequence's memory. Closing twice is harmless.
func (s *Sequence) Close() error {
	if s == nil {
		return nil
	}
	s.dropSteps()
	for _, m := range s.past {
		m.close()
	}
	s.angles.Close()
	s.closed = true
	return nil
}

// Next feeds tokens and returns the logits of the token after them. The slice is valid until the next call.
func (s *Sequence) Next(ctx context.Context, tokens ...int) ([]float32, error) {
	last, err := s.feed(ctx, tokens, lastLogits)
	if err != nil {
		return nil, err
	}
	return finite(last.logits)
}

// NextGreedy feeds tokens and returns the likeliest token after them. The logits stay on the device.
func (s *Sequence) NextGreedy(ctx context.Context, tokens ...int) (int, error) {
	last, err := s.feed(ctx, tokens, lastToken)
	if err != nil {
		return 0, err
	}
	if last.token[0] == kernels.NoMaximum {
		return 0, errLogitsNotFinite
	}
	return int(last.token[0]), nil
}

// Logits feeds tokens and returns the logits after each of them, [len(tokens), vocabulary].
func (s *Sequence) Logits(ctx context.Context, tokens ...int) ([]float32, error) {
	if err := s.admit(ctx, tokens); err != nil {
		return nil, err
	}
	logits := make([]float32, 0, len(tokens)*s.decoder.Head.Rows())
	for piece := range slices.Chunk(tokens, min(s.piece, allLogitsPiece)) {
		step, err := s.run(ctx, piece, allLogits)
		if err != nil {
			return nil, err
		}
		logits = append(logits, step.logits...)
	}
	return finite(logits)
}

func finite(logits []float32) ([]float32, error) {
	if slices.ContainsFunc(logits, notFinite) {
		return nil, errLogitsNotFinite
	}
	return logits, nil
}

// feed runs tokens, and returns the step that holds the result after the last.
func (s *Sequence) feed(ctx context.Context, tokens []int, want result) (*step, error) {
	if err := s.admit(ctx, tokens); err != nil {
		return nil, err
	}
	for ; len(tokens) > s.piece; tokens = tokens[s.piece:] {
		if _, err := s.run(ctx, tokens[:s.piece], nothing); err != nil {
			return nil, err
		}
	}
	return s.run(ctx, tokens, want)
}

// admit checks tokens and makes room for them.
func (s *Sequence) admit(ctx context.Context, tokens []int) error {
	d, needed := &s.decoder, s.length+len(tokens)
	if s.closed {
		return errs.New(errs.ErrClosed, "the sequence is closed")
	}
	if err := d.checkTokens(s.length, tokens); err != nil {
		return err
	}
	if needed <= s.capacity {
		return nil
	}
	units := max(needed, s.capacity*3/2)/capacityUnit + 1
	if err := s.grow(ctx, min(units*capacityUnit, d.MaxPositions)); err != nil {
		return fmt.Errorf("making room for %d tokens: %w", needed, err)
	}
	return nil
}

func (s *Sequence) grow(ctx context.Context, capacity int) error {
	d := &s.decoder
	s.dropSteps()
	if err := d.Blocks.growMemories(ctx, d.Device, s.past, capacity); err != nil {
		return err
	}
	if len(d.Rotary) > 0 {
		angles, err := hal.FromSlice(ctx, d.Device, hal.F32, d.Rotary.Table(capacity), capacity, len(d.Rotary), 2)
		if err != nil {
			return err
		}
		s.angles.Close()
		s.angles = angles
	}
	s.capacity = capacity
	return nil
}

func (s *Sequence) run(ctx context.Context, tokens []int, want result) (*step, error) {
	step := s.stepFor(stepShape{tokens: len(tokens), result: want})
	step.input[0] = uint32(s.length)
	for i, token := range tokens {
		step.input[1+i] = uint32(token)
	}
	if err := step.cmd.Run(ctx); err != nil {
		// A recording keeps its error, and another try may find the memory that this one lacked.
		if step.cmd.Err() != nil {
			s.dropSteps()
		}
		return nil, err
	}
	s.length += len(tokens)
	return step, nil
}

func (s *Sequence) stepFor(shape stepShape) *step {
	var found *step
	if i := slices.IndexFunc(s.steps, func(kept *step) bool { return kept.stepShape == shape }); i >= 0 {
		found = s.steps[i]
		s.steps = slices.Delete(s.steps, i, i+1)
	} else {
		if len(s.steps) == keptSteps {
			s.steps[0].cmd.Close()
			s.steps = slices.Delete(s.steps, 0, 1)
		}
		found = s.decoder.recordStep(shape, s.angles, s.past)
	}
	s.steps = append(s.steps, found)
	return found
}

// Profile runs the latest piece of work again, and returns the time of each kind of kernel in it.
// It is for a sequence whose mixers give the same result when a step is repeated, as Attention does.
func (s *Sequence) Profile(ctx context.Context) ([]hal.Timing, error) {
	if len(s.steps) == 0 {
		return nil, errs.Invalid("the sequence has run nothing to profile")
	}
	return s.steps[len(s.steps)-1].cmd.Profile(ctx)
}

func (s *Sequence) dropSteps() {
	for _, step := range s.steps {
		step.cmd.Close()
	}
	s.steps = nil
}
