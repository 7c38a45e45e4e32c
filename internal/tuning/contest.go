package tuning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/parallel"
)

// contest finds the best tiles of one site. Heats try the candidates that are most like the leader, for as long as
// there is time. The fastest then meet the default in a final of fresh measurements, so that a lucky heat decides nothing.
type contest struct {
	*Search
	ctx     context.Context
	fixture *cases.Fixture
	offer   Offer
	repeats int // in a batch

	usual    *entrant
	ranked   []*entrant // the fastest few of the others, in order
	rejected []error
}

// entrant is a candidate that has been recorded.
type entrant struct {
	cases.Variant
	name  string
	wrong bool
	score float64 // its time over the default's
}

const (
	heatTurns, finalTurns = 3, 9
	finalists             = 3
)

// hold runs at least one heat, however short the time.
func (c *contest) hold(limit time.Duration) (Result, error) {
	deadline := c.watch.now().Add(limit)
	c.usual = c.enter(c.offer.Default)
	defer func() { closeAll(append(c.ranked, c.usual)) }()
	if err := c.judge(c.usual, c.fixture.Check(c.usual.Variant)); err != nil {
		return Result{}, err
	}

	size, waiting := heatSize(), slices.Clone(c.offer.Others)
	for took := time.Duration(0); len(waiting) > 0 && (took == 0 || took < deadline.Sub(c.watch.now())); {
		begun, leader := c.watch.now(), c.leader()
		slices.SortStableFunc(waiting, func(a, b string) int { return cmp.Compare(unlikeness(a, leader), unlikeness(b, leader)) })
		names := waiting[:min(size, len(waiting))]
		if err := c.heat(names); err != nil {
			return Result{}, err
		}
		waiting, took = waiting[len(names):], max(c.watch.now().Sub(begun), 1)
	}

	result, err := c.final()
	result.Kernel, result.Default, result.Rejected = c.offer.Kernel, c.offer.Default, c.rejected
	result.Candidates, result.Tried = 1+len(c.offer.Others), 1+len(c.offer.Others)-len(waiting)
	return result, err
}

// heatSize is larger with more cores, since a heat's pipelines are built side by side.
func heatSize() int { return min(max(runtime.GOMAXPROCS(0), 4), 12) }

func (c *contest) leader() string {
	if len(c.ranked) > 0 && c.ranked[0].score < 1 {
		return c.ranked[0].name
	}
	return c.usual.name
}

func (c *contest) enter(name string) *entrant {
	c.selector.Select(c.offer.Site, name)
	return &entrant{Variant: c.fixture.Record(c.repeats), name: name}
}

func closeAll(entrants []*entrant) {
	for _, e := range entrants {
		e.Close()
	}
}

// judge rejects an entrant for a failure. It returns one that is not the entrant's fault instead.
func (c *contest) judge(e *entrant, failure error) error {
	if failure == nil {
		return nil
	}
	failure = fmt.Errorf("%s: %w", e.name, failure)
	if c.ctx.Err() != nil || errors.Is(failure, hal.ErrDeviceLost) || errors.Is(failure, hal.ErrOutOfMemory) {
		return failure
	}
	e.wrong, c.rejected = true, append(c.rejected, failure)
	return nil
}

// heat builds, checks, times and ranks some candidates.
func (c *contest) heat(names []string) error {
	var entrants, right []*entrant
	defer func() {
		closeAll(slices.DeleteFunc(entrants, func(e *entrant) bool { return slices.Contains(c.ranked, e) }))
	}()
	for _, name := range names {
		entrants = append(entrants, c.enter(name))
	}
	failures := make([]error, len(entrants))
	parallel.For(len(entrants), func(i int) { failures[i] = c.build(entrants[i]) })
	for i, e := range entrants {
		if failures[i] == nil {
			failures[i] = c.fixture.Check(e.Variant)
		}
		if err := c.judge(e, failures[i]); err != nil {
			return err
		}
		if !e.wrong {
			right = append(right, e)
		}
	}

	times, err := c.race(heatTurns, right)
	if err != nil {
		return err
	}
	for i, e := range right {
		e.score = ratio(slices.Min(times[1+i]), slices.Min(times[0]))
	}
	c.ranked = append(c.ranked, right...)
	slices.SortStableFunc(c.ranked, func(a, b *entrant) int { return cmp.Compare(a.score, b.score) })
	kept := min(finalists, len(c.ranked))
	closeAll(c.ranked[kept:])
	c.ranked = c.ranked[:kept]
	return nil
}

func (c *contest) build(e *entrant) error {
	programs, err := e.Programs()
	if err == nil && !Runs(programs, c.offer.Site) {
		return errors.New("the device refused to build it")
	}
	for i := 0; err == nil && i < len(programs); i++ {
		if err = c.ctx.Err(); err == nil {
			err = c.device.Build(programs[i])
		}
	}
	return err
}

// race returns the times of the default's batch, and then those of some entrants'.
func (c *contest) race(turns int, entrants []*entrant) ([]series, error) {
	var batches []func() error
	for _, e := range append([]*entrant{c.usual}, entrants...) {
		batches = append(batches, func() error { return e.Batch.Run(c.ctx) })
	}
	return c.watch.interleaveWarm(turns, batches...)
}

// final returns the choice and the times. If the default is wrong, any candidate that is right beats it.
func (c *contest) final() (Result, error) {
	var entrants []*entrant
	for _, e := range c.ranked {
		if e.score < 1 || c.usual.wrong {
			entrants = append(entrants, e)
		}
	}
	times, err := c.race(finalTurns, entrants)
	if err != nil {
		return Result{}, err
	}
	usual := times[0].median() / time.Duration(c.repeats)
	result, best := Result{Chosen: c.usual.name, DefaultTime: usual, ChosenTime: usual}, time.Duration(math.MaxInt64)
	for i, e := range entrants {
		took := times[1+i].median() / time.Duration(c.repeats)
		if took >= best || !c.usual.wrong && !times[1+i].clearlyBeats(times[0]) {
			continue
		}
		if !c.usual.wrong {
			if err := c.judge(e, c.fixture.Agree(c.usual.Variant, e.Variant)); err != nil {
				return Result{}, err
			}
		}
		if !e.wrong {
			result.Chosen, result.ChosenTime, best = e.name, took, took
		}
	}
	return result, nil
}
