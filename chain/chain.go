package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
)

// ErrNotFinite reports a result that is not made of numbers.
var ErrNotFinite = errors.New("the result is not finite")

// Chain takes a residual stream through all the blocks of a stack, with one upload and one download.
// It is safe for concurrent use, and runs one call at a time.
type Chain struct {
	device *hal.Device
	stack  Stack
	work   float64 // in one submission

	// turn is a lock that a context can stop waiting for. It guards the rest.
	turn    chan struct{}
	closed  bool
	guards  guardTable
	weights placer
	arena   arena
}

// New returns a chain for a stack. It allocates nothing on the device, but
// refuses a stack that could not run a single row even with the device's whole budget.
//
// If the stack's weights came from kernels.PlanWeights, the chain places them when it first runs,
// and again when a larger input needs their room. They can serve one open chain.
func New(device *hal.Device, stack Stack, options Options) (*Chain, error) {
	if device == nil {
		return nil, errs.Invalid("the device is nil")
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	if err := stack.check(); err != nil {
		return nil, err
	}
	c := &Chain{
		device: device, stack: stack.clone(), turn: make(chan struct{}, 1),
		work:   cmp.Or(options.SubmissionWork, submissionWork(device)),
		guards: newGuardTable(stack, *cmp.Or(options.Guards, new(DefaultGuards()))),
	}
	var err error
	if c.weights, err = newPlacer(stack, options.Placement); err != nil {
		return nil, err
	}
	if _, err := c.plan(shape{sequences: 1, tokens: 1}, portLengths{}, c.budget()); err != nil {
		c.weights.close()
		return nil, err
	}
	return c, nil
}

// Width returns the length of a row of the residual stream.
func (c *Chain) Width() int {
	if c == nil {
		return 0
	}
	return c.stack.width()
}

// Run replaces x, [rows, Width], with what the blocks make of it. After any error x is as it was.
//
// The work goes out in short submissions, and ctx cancels it between them. A shape that
// ran lately is replayed without being recorded again. If activations overflow F16, or are too faint for it,
// Run changes their guard and starts over. An input too large for the budget is refused before anything is allocated.
func (c *Chain) Run(ctx context.Context, x []float32, input Input) (Report, error) {
	if err := c.lock(ctx); err != nil {
		return Report{}, err
	}
	defer c.unlock()
	s, err := input.shape(c.stack, len(x))
	if err != nil {
		return Report{}, err
	}
	return c.run(ctx, job{
		shape: s, progress: input.Progress, profile: input.Profile,
		upload: func(cmd *hal.Commands, to ports) {
			hal.Upload(cmd, to[streamPort], x)
			input.upload(cmd, to)
		},
		download:   func(cmd *hal.Commands, stream hal.Tensor) { hal.Download(cmd, x, stream) },
		checkInput: func() error { return input.checkFinite(x) },
	})
}

// job is one call's work on either side of a pass.
type job struct {
	shape    shape
	progress func(done, total int)
	profile  bool

	upload     func(cmd *hal.Commands, to ports)
	download   func(cmd *hal.Commands, stream hal.Tensor)
	checkInput func() error // says whether the input is to blame for a result that is not finite
}

// maxAttempts is well past the 15 that take every guard from 0 to its widest.
const maxAttempts = 40

// run repeats a job until its guards suit its activations.
func (c *Chain) run(ctx context.Context, j job) (Report, error) {
	start, guards := time.Now(), c.guards
	for attempt := 1; attempt <= maxAttempts; attempt++ {
		p, report, err := c.attempt(ctx, j, guards)
		if err != nil {
			return Report{}, err
		}
		if !p.peaks.finite() {
			if attempt == 1 && j.checkInput != nil {
				if err := j.checkInput(); err != nil {
					return Report{}, err
				}
			}
			if guards, err = guards.widened(c.stack, p.peaks); err != nil {
				return Report{}, err
			}
			continue
		}
		if guards = guards.narrowed(c.stack, p.peaks, j.shape.skip); !guards.equal(p.guards) {
			continue
		}
		if err := c.transfer(ctx, func(cmd *hal.Commands) { j.download(cmd, p.ports[streamPort]) }); err != nil {
			return Report{}, err
		}
		c.guards = guards
		report.Attempts, report.Peaks, report.Total = attempt, p.peaks.report(guards), time.Since(start)
		return report, nil
	}
	return Report{}, fmt.Errorf("%w: %d attempts found no guards that suit the activations", ErrNotFinite, maxAttempts)
}

// attempt runs a job up to its download.
func (c *Chain) attempt(ctx context.Context, j job, guards guardTable) (*pass, Report, error) {
	p, found, err := c.passFor(ctx, j.shape, guards)
	if err != nil {
		return nil, Report{}, err
	}
	report := Report{Guards: guards.Guards, Memory: c.held(), Submissions: len(p.submissions), Replayed: found}
	if err := c.execute(ctx, j, p, &report); err != nil {
		if !errors.Is(err, ctx.Err()) {
			// The lists keep their failure, and what they wrote cannot be read.
			c.dropArena(c.weights.kept)
		}
		return nil, Report{}, err
	}
	return p, report, nil
}

// transfer runs work that is recorded anew for each call, since it names the caller's slices.
func (c *Chain) transfer(ctx context.Context, record func(*hal.Commands)) error {
	cmd := c.device.Commands()
	defer cmd.Close()
	record(cmd)
	return cmd.Run(ctx)
}

// Release frees all that the chain holds of the device, as at the end of a pipeline's stage. The next Run rebuilds it.
func (c *Chain) Release() {
	if c.lock(context.Background()) == nil {
		defer c.unlock()
		c.dropArena(0)
		c.device.Trim()
	}
}

// Close waits for a Run that is under way, and frees all that the chain holds. Closing twice is harmless.
func (c *Chain) Close() error {
	if c.lock(context.Background()) == nil {
		defer c.unlock()
		c.arena.close()
		c.weights.close()
		c.device.Trim()
		c.closed = true
	}
	return nil
}

// lock waits for the chain's turn. On success, unlock must follow.
func (c *Chain) lock(ctx context.Context) error {
	if c == nil || c.turn == nil {
		return errs.Invalid("the chain did not come from New")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.closed {
		c.unlock()
		return errs.New(errs.ErrClosed, "the chain is closed")
	}
	return nil
}

func (c *Chain) unlock() { <-c.turn }
