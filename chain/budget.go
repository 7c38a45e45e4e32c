package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
)

func (m Memory) bytes() int { return m.Arena + m.Weights + m.Staging }

// held returns what the chain holds now.
func (c *Chain) held() Memory {
	m := c.weights.memory(c.arena.memory.Bytes(), c.weights.kept)
	if c.arena.memory == nil {
		m.Staging = 0 // slots come and go with the arena
	}
	return m
}

// budget returns the most bytes that the device's users can hold together.
func (c *Chain) budget() int { return cmp.Or(c.device.Memory().Budget, math.MaxInt) }

// room returns the bytes of the budget that others do not hold.
func (c *Chain) room() int { return c.budget() - max(0, c.device.Memory().Used-c.held().bytes()) }

// layout is an arena, and the number of blocks that stay on the device beside it.
type layout struct {
	arena arenaSize
	kept  int
}

// plan returns the layout that keeps the most blocks within some room. It allocates nothing.
func (c *Chain) plan(s shape, least portLengths, room int) (layout, error) {
	size, err := c.measure(s, least)
	if err != nil {
		return layout{}, fmt.Errorf("a %d-row input: %w", s.rows(), err)
	}
	fewest, most := c.weights.keepable()
	for kept := most; kept >= fewest; kept-- {
		if c.weights.memory(size.bytes, kept).bytes() <= room {
			return layout{arena: size, kept: kept}, nil
		}
	}

	need, weights := c.weights.memory(size.bytes, fewest), "the weights"
	if need.Streamed > 0 {
		weights = "streaming the weights"
	}
	return layout{}, errs.New(hal.ErrOutOfMemory,
		"out of memory: a %d-row input needs %d bytes, %d for the arena and %d for %s, and can have %d of the budget of %d",
		s.rows(), need.bytes(), need.Arena, need.Weights+need.Staging, weights, room, c.budget())
}

// passFor returns the recorded work for a shape, and whether it was there already.
func (c *Chain) passFor(ctx context.Context, s shape, guards guardTable) (p *pass, found bool, err error) {
	if p = c.arena.find(s, guards); p != nil {
		return p, true, nil
	}
	if size, err := c.measure(s, c.arena.lengths); err == nil && c.arena.suits(size) {
		if p, err = c.recordInArena(s, guards); err == nil {
			return p, false, nil
		}
		c.dropArena(c.weights.kept)
	}
	// Ports that never shrink let shapes alternate in one arena.
	l, err := c.plan(s, c.arena.lengths, c.room())
	if err != nil {
		l, err = c.plan(s, portLengths{}, c.room())
	}
	if err == nil {
		p, err = c.rebuild(ctx, l, s, guards)
	}
	return p, false, err
}

// rebuild moves to a layout, and records a pass in it. A device can have less memory
// than its budget says, so it streams more blocks for as long as allocations fail.
func (c *Chain) rebuild(ctx context.Context, l layout, s shape, guards guardTable) (p *pass, err error) {
	fewest, _ := c.weights.keepable()
	for {
		c.dropArena(l.kept)
		if err = c.weights.loadTo(ctx, l.kept); err == nil {
			err = c.arena.allocate(c.device, l.arena.ports)
		}
		if err == nil {
			p, err = c.recordInArena(s, guards)
		}
		if err == nil {
			return p, nil
		}
		if !errors.Is(err, hal.ErrOutOfMemory) || l.kept == fewest {
			c.dropArena(c.weights.kept)
			return nil, err
		}
		l.kept = c.weights.kept * 7 / 8
	}
}

// dropArena frees the arena, the slots that its passes read, and the blocks from one on.
func (c *Chain) dropArena(firstUnloaded int) {
	c.arena.close()
	c.weights.unloadFrom(firstUnloaded)
}
