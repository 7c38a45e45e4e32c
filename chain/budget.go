package chain

import (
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
	m := c.weights.memory(c.arena.bytes, c.weights.kept)
	if c.arena.memory == nil {
		m.Staging = 0 // slots come and go with the arena
	}
	return m
}

// room returns the bytes of the device's budget that the chain could have.
func (c *Chain) room() int {
	usage := c.device.Memory()
	if usage.Budget == 0 {
		return math.MaxInt
	}
	return min(usage.Budget, usage.Budget-usage.Used+c.held().bytes())
}

// layout is an arena, and the number of blocks that stay on the device beside it.
type layout struct {
	arena arenaSize
	kept  int
}

// plan returns the layout that keeps the most blocks within the budget. It allocates nothing.
func (c *Chain) plan(s shape, least portLengths) (layout, error) {
	size, err := c.measure(s, least)
	if err != nil {
		return layout{}, fmt.Errorf("a %d-row input: %w", s.rows(), err)
	}
	room := c.room()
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
		"out of memory: a %d-row input needs %d bytes, %d for the arena and %d for %s, and %d of the budget of %d are free",
		s.rows(), need.bytes(), need.Arena, need.Weights+need.Staging, weights, room, c.device.Memory().Budget)
}

// passFor returns the recorded work for a shape, and whether it was there already.
func (c *Chain) passFor(ctx context.Context, s shape, guards Guards) (p *pass, found bool, err error) {
	if p = c.arena.find(s, guards); p != nil {
		return p, true, nil
	}
	if size, err := c.measure(s, c.arena.ports); err == nil && c.arena.holds(size) {
		if p, err = c.recordInArena(s, guards); err == nil {
			return p, false, nil
		}
		c.dropArena(c.weights.kept)
	}
	// Ports that never shrink let shapes alternate in one arena.
	l, err := c.plan(s, c.arena.ports)
	if err != nil {
		l, err = c.plan(s, portLengths{})
	}
	if err == nil {
		p, err = c.rebuild(ctx, l, s, guards)
	}
	return p, false, err
}

// rebuild moves to a layout, and records a pass in it. A device can have less memory
// than its budget says, so it streams more blocks for as long as allocations fail.
func (c *Chain) rebuild(ctx context.Context, l layout, s shape, guards Guards) (p *pass, err error) {
	fewest, _ := c.weights.keepable()
	for {
		c.dropArena(l.kept)
		if err = c.weights.loadTo(ctx, l.kept); err == nil {
			err = c.arena.allocate(c.device, l.arena)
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
