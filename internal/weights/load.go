package weights

import (
	"context"
	"fmt"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/quant"
)

// The codes that one submission takes. Each is enough to keep all cores busy.
const (
	loadBytes      = 8 << 20
	transcodeBytes = 2 << 20 // less, since the converted rows are garbage afterwards
)

// Load copies the matrix to memory of its own. After an error it holds none.
func (m *Matrix) Load(ctx context.Context) error {
	return m.place(nil, func(parts []Part) error { return m.load(ctx, parts, DataPlane) })
}

// load allocates and fills the planes from the given one on.
func (m *Matrix) load(ctx context.Context, parts []Part, firstPlane int) error {
	for i := range parts {
		part := &parts[i]
		for plane, size := range part.planeSizes(part.Rows) {
			if plane < firstPlane || size == 0 {
				continue
			}
			words, err := m.device.NewTensor(hal.U8, roundUp(size, wordBytes))
			if err != nil {
				return err
			}
			part.Planes[plane] = words.Slice(0, 0, size)
		}
	}
	up := uploader{device: m.device, firstPlane: firstPlane}
	defer up.close()
	// A matrix that was not planned has its range checked on the way, so that it is read once.
	err := m.eachPiece(ctx, parts, loadBytes, !m.planned && m.checksRange(), func(p piece) error {
		// The host prepares a piece while the device copies the one before.
		if err := up.wait(ctx, 1); err != nil {
			return err
		}
		staged, err := up.stage(ctx, p)
		if err != nil {
			return err
		}
		return up.submit(ctx, staged)
	})
	if err != nil {
		return err
	}
	return up.wait(ctx, 0)
}

// piece is some rows of a part, with the values that they have on the device, and in any arrangement.
type piece struct {
	rows  quant.Matrix
	part  *Part
	first int // row within the part
}

// eachPiece visits the rows of the sources, so many bytes of codes at a time. If it checks their range, it sets FitsF16.
func (m *Matrix) eachPiece(ctx context.Context, parts []Part, bytes int, checkRange bool, visit func(piece) error) error {
	for _, r := range m.runs {
		part := &parts[r.part]
		step, transcodes := part.rowsIn(bytes), part.transcodes(r.source.Format)
		if transcodes {
			step = part.rowsIn(transcodeBytes)
		}
		var magnitudes weightRange
		for from := r.from; from < r.to; from += step {
			if err := ctx.Err(); err != nil {
				return err
			}
			rows, err := r.source.Slice(from, min(from+step, r.to))
			if err == nil && transcodes {
				rows, err = quant.Convert(rows, part.Format)
			}
			if err == nil && checkRange {
				err = magnitudes.addRows(rows, part.rowsIn(chunkBytes))
			}
			if err != nil {
				return fmt.Errorf("in the rows from %d: %w", from, err)
			}
			if err := visit(piece{rows: rows, part: part, first: r.first + from - r.from}); err != nil {
				return err
			}
		}
		if !magnitudes.fitsF16() {
			part.FitsF16 = false
		}
	}
	return nil
}
