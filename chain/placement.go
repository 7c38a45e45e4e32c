package chain

import (
	"context"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/weights"
)

// placer moves a stack's planned weights on and off the device. The first blocks are kept there, and the others streamed.
type placer struct {
	placement Placement
	blocks    int
	// planned holds the matrices of each half of each block. It is empty if their maker has placed them.
	planned [halves][][]*weights.Matrix

	kept  int
	slots [halves]*weights.Slot
}

// streamedHalf names weights by their slot and their group in it.
type streamedHalf struct {
	half  half
	group int
}

// newPlacer claims a stack's planned weights.
func newPlacer(stack Stack, placement Placement) (placer, error) {
	p := placer{placement: placement, blocks: len(stack)}
	if !stack.planned() {
		p.kept = len(stack)
		if placement == Mapped || placement == Streamed {
			return p, errs.Invalid("Placement is %v, and the weights did not come from kernels.PlanWeights", placement)
		}
	}
	for i, block := range stack {
		for h := range halves {
			claimed, err := p.claim(block.projections(h), stack.planned())
			if len(claimed) > 0 {
				p.planned[h] = append(p.planned[h], claimed)
			}
			if err != nil {
				p.close()
				return p, fmt.Errorf("block %d: %w", i, err)
			}
		}
	}
	return p, nil
}

// claim returns the matrices that it has claimed, after an error too.
func (p *placer) claim(projections []Linear, planned bool) (claimed []*weights.Matrix, err error) {
	for _, projection := range projections {
		switch m := projection.matrix(); {
		case m.Planned() != planned:
			return claimed, errs.Invalid("some weights of the stack came from kernels.PlanWeights, and others did not")
		case !planned:
		case p.placement == Mapped && !m.Mappable():
			return claimed, m.CheckMappable()
		case !m.Claim():
			return claimed, errs.Invalid("planned weights are used twice, by this stack or by another open chain")
		default:
			claimed = append(claimed, m)
		}
	}
	return claimed, nil
}

func (p *placer) movable() bool { return len(p.planned[mixerHalf]) > 0 }

func (p *placer) matrices(block int) []*weights.Matrix {
	if !p.movable() {
		return nil
	}
	return slices.Concat(p.planned[mixerHalf][block], p.planned[mlpHalf][block])
}

func (p *placer) maps(m *weights.Matrix) bool { return p.placement != Resident && m.Mappable() }

// memory returns what the chain would hold with some blocks kept.
func (p *placer) memory(arenaBytes, kept int) Memory {
	m := Memory{Arena: arenaBytes, Streamed: p.blocks - kept}
	for block := range kept {
		for _, matrix := range p.matrices(block) {
			m.Weights += matrix.Bytes()
		}
		if slices.ContainsFunc(p.matrices(block), p.maps) {
			m.Mapped++
		}
	}
	m.Resident = kept - m.Mapped
	if m.Streamed > 0 {
		for _, groups := range p.planned {
			m.Staging += weights.SlotBytes(groups[kept:])
		}
	}
	return m
}

// keepable returns the fewest and the most blocks that the placement may keep.
func (p *placer) keepable() (fewest, most int) {
	switch {
	case p.placement == Streamed:
		return 0, 0
	case p.placement == Automatic && p.movable():
		return 0, p.blocks
	}
	return p.blocks, p.blocks
}

// unloadFrom frees the slots, and the kept blocks from one on.
func (p *placer) unloadFrom(first int) {
	for h, slot := range p.slots {
		if slot != nil {
			slot.Close()
			p.slots[h] = nil
		}
	}
	for p.movable() && p.kept > first {
		p.kept--
		unload(p.matrices(p.kept))
	}
}

func unload(matrices []*weights.Matrix) {
	for _, m := range matrices {
		m.Unload()
	}
}

// loadTo keeps the blocks before one, and makes slots for the others. It follows unloadFrom.
func (p *placer) loadTo(ctx context.Context, end int) (err error) {
	for ; p.kept < end; p.kept++ {
		if err := p.load(ctx, p.matrices(p.kept)); err != nil {
			return fmt.Errorf("block %d: %w", p.kept, err)
		}
	}
	for h := half(0); h < halves && end < p.blocks && err == nil; h++ {
		p.slots[h], err = weights.NewSlot(p.planned[h][end:])
	}
	return err
}

func (p *placer) load(ctx context.Context, matrices []*weights.Matrix) error {
	for i, m := range matrices {
		place := m.Load
		if p.maps(m) {
			place = m.Map
		}
		if err := place(ctx); err != nil {
			unload(matrices[:i])
			return err
		}
	}
	return nil
}

// close frees the weights and gives up the claim on them.
func (p *placer) close() {
	p.unloadFrom(0)
	for _, groups := range p.planned {
		for _, m := range slices.Concat(groups...) {
			m.Unclaim()
		}
	}
	p.planned = [halves][][]*weights.Matrix{}
}
