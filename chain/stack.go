package chain

import (
	"fmt"
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
)

// Stack is blocks that run one after another.
type Stack []Block

// Pass is what one run of a stack needs besides the residual stream.
type Pass struct {
	// Angles is the rotation table, F32 [positions, pairs, 2]. Without it nothing turns.
	Angles hal.Tensor
}

// Record records all the blocks on x, F32 [tokens, width], which is one sequence without a past.
// It is for work that has more to do on the device, in a list of its own. A [Chain] does the rest for a stream on the host.
func (s Stack) Record(cmd *hal.Commands, x hal.Tensor, pass Pass) {
	if cmd.Err() != nil {
		return
	}
	if err := s.check(); err != nil {
		cmd.Fail(err)
		return
	}
	if x.Rank() != 2 || x.Dim(1) != s.width() {
		cmd.Fail(errs.Invalid("x is %v, and must be [tokens, %d]", x, s.width()))
		return
	}
	r := recorder{cmd: cmd, angles: pass.Angles}
	r.wholeStack(s, x)
	cmd.Label("")
}

// width returns the length of a row of the residual stream.
func (s Stack) width() int {
	if len(s) == 0 {
		return 0
	}
	return s[0].MLP.Down.Weights.Rows()
}

// planned reports whether the weights came from kernels.PlanWeights.
func (s Stack) planned() bool { return s[0].MLP.Down.matrix().Planned() }

// clone returns a copy of a checked stack that later changes to its description do not reach.
func (s Stack) clone() Stack {
	blocks := slices.Clone(s)
	for i, block := range blocks {
		blocks[i].Mixer = block.Mixer.clone()
	}
	return blocks
}

func (s Stack) check() error {
	if len(s) == 0 {
		return errs.Invalid("the stack has no blocks")
	}
	for i, block := range s {
		if err := block.check(s.width()); err != nil {
			return fmt.Errorf("block %d: %w", i, err)
		}
	}
	return nil
}
