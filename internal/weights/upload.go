package weights

import (
	"context"
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/hostmem"
	"github.com/weft/weft/quant"
)

// uploader submits pieces to their planes. What has the device's layout goes straight to staging memory.
type uploader struct {
	device     *hal.Device
	firstPlane int             // the planes before it are left alone
	pending    []*hal.Commands // oldest first

	// What needs arranging passes through these, of which each submission takes as many as it needs.
	buffers [][]byte
	taken   int
}

// stage copies some pieces to the staging memory of one list, which no longer needs their sources.
func (u *uploader) stage(ctx context.Context, pieces ...piece) (*hal.Commands, error) {
	cmd := u.device.Commands()
	u.taken = 0
	for _, p := range pieces {
		if err := hostmem.Guard(func() { u.record(cmd, p) }); err != nil {
			cmd.Fail(err)
		}
	}
	if err := cmd.Stage(ctx); err != nil {
		cmd.Close()
		return nil, err
	}
	return cmd, nil
}

// submit takes over a staged list, and does not wait for the device.
func (u *uploader) submit(ctx context.Context, staged *hal.Commands) error {
	if err := staged.Submit(ctx); err != nil {
		staged.Close()
		return err
	}
	u.pending = append(u.pending, staged)
	return nil
}

func (u *uploader) record(cmd *hal.Commands, p piece) {
	arranged, err := u.arrange(p.rows, p.part.Layout)
	if err != nil {
		cmd.Fail(err)
		return
	}
	starts := p.part.planeSizes(p.first)
	starts[ColumnPlane] = 0
	for i, plane := range PlanesOf(&arranged) {
		data := *plane
		if i < u.firstPlane || len(data) == 0 || i == ColumnPlane && p.first > 0 {
			continue
		}
		// Only a plane's end can be within a word, and the rest of that word is spare.
		if len(data)%wordBytes != 0 {
			data = u.padded(data, roundUp(len(data), wordBytes))
		}
		to := p.part.Planes[i]
		hal.Upload(cmd, to.Backing().View(hal.U8, to.Offset()+starts[i], []int{len(data)}, nil), data)
	}
}

// arrange returns rows with the planes of a layout.
func (u *uploader) arrange(rows quant.Matrix, layout Layout) (quant.Matrix, error) {
	arranged, sizes := rows, layout.planeSizes(rows.Rows)
	var fill func(to, from quant.Matrix, first, end int)
	switch {
	case layout.wideRungs:
		arranged.Scales, fill = u.buffer(sizes[ScalePlane]), widenRungs
	case layout.tiles(rows.Format):
		arranged.Data, fill = u.buffer(sizes[DataPlane]), arrangeTiles
		arranged.Scales, arranged.Biases = u.buffer(sizes[ScalePlane]), nil
	case rows.Cols != layout.Cols:
		// Only formats without groups can have a width that needs padding.
		arranged.Data, fill = u.buffer(sizes[DataPlane]), padRows
		arranged.ColumnScales = u.padded(rows.ColumnScales, sizes[ColumnPlane])
	default:
		return rows, nil
	}
	return arranged, inChunks(rows.Rows, layout.rowsIn(chunkBytes), func(first, end int) { fill(arranged, rows, first, end) })
}

// buffer returns memory that holds anything, and lasts until the next stage.
func (u *uploader) buffer(size int) []byte {
	if u.taken == len(u.buffers) {
		u.buffers = append(u.buffers, nil)
	}
	next := &u.buffers[u.taken]
	u.taken++
	if len(*next) < size {
		*next = make([]byte, size)
	}
	return (*next)[:size]
}

// padded returns data, lengthened with zeros.
func (u *uploader) padded(data []byte, size int) []byte {
	buffer := u.buffer(size)
	clear(buffer[copy(buffer, data):])
	return buffer
}

// wait returns once no more than some submissions are under way. If one has failed, it gives up the others.
func (u *uploader) wait(ctx context.Context, leave int) error {
	for len(u.pending) > leave {
		if err := u.pending[0].Wait(ctx); err != nil {
			if ctx.Err() == nil {
				u.close()
			}
			return err
		}
		u.pending[0].Close()
		u.pending = slices.Delete(u.pending, 0, 1)
	}
	return nil
}

// close waits for the submissions, whatever their outcome, and frees their staging memory.
func (u *uploader) close() {
	for _, cmd := range u.pending {
		cmd.Close()
	}
	u.pending = nil
}
