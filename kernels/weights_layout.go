package kernels

import (
	"fmt"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/rungs"
	"github.com/weft/weft/quant"
)

// weightLayout is a quant.Matrix without its rows.
type weightLayout struct {
	format    quant.Format
	cols      int  // a multiple of colUnit
	wideRungs bool // quant.Q4TiledP has a byte for each rung
}

// colUnit divides the length of every row on a device, so that no kernel meets a partial block.
const colUnit = 32

// tileRows is the height of a quant.Affine4Tiles tile.
const tileRows = 64

func (l weightLayout) quantised() bool { return l.format.Bits() <= 8 }

// rowBytes returns what one row takes of the largest plane.
func (l weightLayout) rowBytes() int { return l.cols * l.format.Bits() / 8 }

// block returns the weights of one load: BLOCK in formats/weights.wgsl.
func (l weightLayout) block() int { return max(128/l.format.Bits(), octet) }

func (l weightLayout) rowBlocks() int { return l.cols / l.block() }

// layoutFor returns how a device stores a matrix. GPUs read quant.Affine4 fastest in tiles, and the CPU in rows.
func layoutFor(m quant.Matrix, format quant.Format, caps hal.Capabilities) (weightLayout, error) {
	layout := weightLayout{format: format, cols: roundUp(m.Cols, colUnit), wideRungs: format == quant.Q4TiledP && !caps.Go}
	switch {
	case format.Bits() == 0:
		return layout, errs.Invalid("%v is not a weight format", format)
	case m.Cols%format.Group() != 0:
		return layout, errs.Invalid("%v needs a multiple of %d columns, and the matrix has %d", format, format.Group(), m.Cols)
	case format == quant.Affine4 || format == quant.Affine4Tiles:
		if layout.format = quant.Affine4; m.Rows%tileRows == 0 && !caps.Go {
			layout.format = quant.Affine4Tiles
		}
	}
	return layout, nil
}

// convert returns rows [from, to) of a matrix in the layout.
func (l weightLayout) convert(m quant.Matrix, from, to int) (quant.Matrix, error) {
	rows, err := m.Slice(from, to)
	if err == nil {
		rows, err = quant.Convert(rows, l.format)
	}
	if err != nil {
		return rows, fmt.Errorf("in the rows from %d: %w", from, err)
	}
	if l.wideRungs {
		rows.Scales = widenRungs(rows)
	}
	// Only formats without groups can have a width that needs padding.
	if rows.Cols != l.cols {
		rows.Data = padRows(rows.Data, rows.Rows, l.rowBytes())
		rows.ColumnScales = padRows(rows.ColumnScales, 1, len(rows.ColumnScales)/rows.Cols*l.cols)
		rows.Cols = l.cols
	}
	return rows, nil
}

// padRows lengthens each row with zeros.
func padRows(data []byte, rows, rowBytes int) []byte {
	tight, padded := len(data)/rows, make([]byte, rows*rowBytes)
	for row := range rows {
		copy(padded[row*rowBytes:], data[row*tight:][:tight])
	}
	return padded
}

// widenRungs gives each 5-bit rung of a quant.Q4TiledP matrix a byte, and each row whole words.
// That is 2 % more memory, and saves a load for every block.
func widenRungs(m quant.Matrix) []byte {
	groups := m.Cols / m.Format.Group()
	rowBytes := roundUp(groups, 4)
	wide := make([]byte, m.Rows*rowBytes)
	for row := range m.Rows {
		tight := rungs.Row(m.Scales[row*rungs.Bytes(groups):])
		for group := range groups {
			wide[row*rowBytes+group] = byte(tight.At(group))
		}
	}
	return wide
}
