package cases

import (
	"context"
	"slices"
	"time"

	"github.com/weft/weft/chain"
)

// Chain times one block of a stack: a run without its upload and download, over the number of blocks.
type Chain struct {
	Architecture      Architecture
	Sequences, Tokens int
	Placement         chain.Placement
	// Distinct, if set, has the output checked on one sequence in which only so many tokens differ, so that
	// float64 can follow at any length. It excludes Causal. The timed runs have random tokens all the same.
	Distinct int
}

func (c Chain) measure(ctx context.Context, timer *Timer) (Result, error) {
	stack, err := NewStack(ctx, timer.Device, c.Architecture, nil)
	if err != nil {
		return Result{}, err
	}
	defer stack.Close()
	blocks, err := chain.New(timer.Device, stack.Blocks, chain.Options{Placement: c.Placement})
	if err != nil {
		return Result{}, err
	}
	defer blocks.Close()

	x, input, want := c.problem(stack)
	got := slices.Clone(x)
	if _, err := blocks.Run(ctx, got, input); err != nil {
		return Result{}, err
	}
	result := Result{Error: ChainError(got, x, want), Tolerance: ChainTolerance, Blocks: c.Architecture.Layers}
	if err := result.check("the output"); err != nil {
		return result, err
	}

	x, input = stack.Input(c.Sequences, c.Tokens)
	total, err := timer.Method.steady(func() (time.Duration, error) {
		copy(got, x)
		report, err := blocks.Run(ctx, got, input)
		return report.Compute, err
	})
	result.Time, result.Work = total/time.Duration(result.Blocks), c.work()
	return result, err
}

// problem returns an input of the case's shape, and the output that it must give.
func (c Chain) problem(stack *Stack) (x []float32, input chain.Input, want []float64) {
	if c.Distinct == 0 {
		x, input = stack.Input(c.Sequences, c.Tokens)
		return x, input, stack.Want(x, input)
	}
	x, input = stack.Input(1, c.Distinct)
	rows, pass := stack.Pass(x, input)
	pass.Repeats = make([]int, c.Distinct)
	picks, random := make([]int, c.Tokens), stack.rig.random
	for i := range picks {
		// The lesser of two makes the counts unequal, so that attention must weigh every key.
		picks[i] = min(random.IntN(c.Distinct), random.IntN(c.Distinct))
		pass.Repeats[picks[i]]++
	}
	want = slices.Concat(stack.Reference.Run(rows, pass)...)
	input.Angles, input.Index = pickRows(input.Angles, c.Distinct, picks), pickRows(input.Index, c.Distinct, picks)
	return pickRows(x, c.Distinct, picks), input, pickRows(want, c.Distinct, picks)
}

func pickRows[T any](values []T, rows int, picks []int) (picked []T) {
	width := len(values) / rows
	picked = slices.Grow(picked, len(picks)*width)
	for _, row := range picks {
		picked = append(picked, values[row*width:][:width]...)
	}
	return picked
}
