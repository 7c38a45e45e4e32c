package chain

import (
	"context"
	"fmt"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/kernels"
)

// Stack is blocks that run one after another.
type Stack []Block

// Pass is what one run of a stack needs besides the residual stream.
type Pass struct {
	// Angles is the rotation table, F32 [positions, pairs, 2]. Without it nothing turns.
	Angles hal.Tensor

	// position, U32 [1], counts the tokens in past. Both are absent in a pass without a past.
	position hal.Tensor
	past     []memory
}

// Record records all the blocks on x, F32 [tokens, width], which is one sequence without a past.
func (s Stack) Record(cmd *hal.Commands, x hal.Tensor, pass Pass) {
	if cmd.Err() != nil {
		return
	}
	if err := s.check(); err != nil {
		cmd.Fail(err)
		return
	}
	if x.Rank() != 2 {
		cmd.Fail(errs.Invalid("x is %v, and must be [tokens, width]", x))
		return
	}
	branch := s.recordOpen(cmd, x, pass)
	cmd.Label("norm")
	kernels.Add(cmd, x, branch)
	cmd.Recycle(branch)
	cmd.Label("")
}

// recordOpen records all but the last addition to x, and returns the scratch
// tensor that is still to be added. Each addition shares a launch with the norm after it.
func (s Stack) recordOpen(cmd *hal.Commands, x hal.Tensor, pass Pass) (branch hal.Tensor) {
	normed, branch := cmd.Scratch(hal.F32, x.Shape()...), cmd.Scratch(hal.F32, x.Shape()...)
	defer cmd.Recycle(normed)
	for i, block := range s {
		cmd.Label("norm")
		if i == 0 {
			kernels.Norm(cmd, normed, x, block.MixerNorm)
		} else {
			kernels.AddNorm(cmd, normed, x, branch, block.MixerNorm)
		}
		var past memory
		if pass.past != nil {
			past = pass.past[i]
		}
		block.Mixer.mix(cmd, branch, normed, pass, past)

		cmd.Label("norm")
		kernels.AddNorm(cmd, normed, x, branch, block.MLPNorm)
		block.MLP.apply(cmd, branch, normed)
	}
	return branch
}

func (s Stack) check() error {
	if len(s) == 0 {
		return errs.Invalid("the stack has no blocks")
	}
	for i, block := range s {
		if err := block.check(); err != nil {
			return fmt.Errorf("block %d: %w", i, err)
		}
	}
	return nil
}

func (b Block) check() error {
	if b.Mixer == nil {
		return errs.Invalid("there is no Mixer")
	}
	if got, want := b.MLP.GateUp.Weights.Rows(), 2*b.MLP.Down.Weights.Cols(); got != want || got == 0 {
		return errs.Invalid("GateUp has %d rows, and Down needs %d", got, want)
	}
	return b.Mixer.check()
}

// growMemories gives each block's memory room for capacity tokens, and keeps what it holds.
// It goes block by block, so that only one is ever held twice.
func (s Stack) growMemories(ctx context.Context, device *hal.Device, memories []memory, capacity int) error {
	for i, block := range s {
		grown, err := block.Mixer.newMemory(device, capacity)
		if err != nil {
			return err
		}
		if err := grown.copyFrom(ctx, device, memories[i]); err != nil {
			grown.close()
			return err
		}
		memories[i].close()
		memories[i] = grown
	}
	return nil
}

func (m memory) copyFrom(ctx context.Context, device *hal.Device, old memory) error {
	cmd := device.Commands()
	defer cmd.Close()
	for i, from := range old {
		// After a growth that failed halfway, the old memory can be the larger.
		rows := min(from.Dim(0), m[i].Dim(0))
		kernels.Copy(cmd, m[i].Slice(0, 0, rows), from.Slice(0, 0, rows))
	}
	return cmd.Run(ctx)
}
