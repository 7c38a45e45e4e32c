package kernels

import (
	"context"
	"fmt"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/quant"
)

// NewWeights copies matrices of one width to a device, one below the other, so
// that a single MatMul makes all their outputs. Each keeps its precision.
//
// It works a few megabytes at a time, and keeps no reference to the matrices.
// One larger than the device can bind is split.
func NewWeights(ctx context.Context, device *hal.Device, matrices ...quant.Matrix) (*Weights, error) {
	return newWeights(ctx, device, matrices, func(m quant.Matrix) quant.Format { return m.Format })
}

// NewWeightsAs is NewWeights, but converts the matrices to a format on the way, as quant.Convert does.
// An affine matrix that differs from the format only in the type of its scales is not quantised again.
// The column scales of quant.Q8TwoField depend on all rows, so for that the host holds the converted matrices whole.
func NewWeightsAs(ctx context.Context, device *hal.Device, format quant.Format, matrices ...quant.Matrix) (*Weights, error) {
	return newWeights(ctx, device, matrices, func(m quant.Matrix) quant.Format {
		bothAffine := m.Format.ScaleFormat() != 0 && format.ScaleFormat() != 0
		if bothAffine && m.Format.Bits() == format.Bits() && m.Format.Group() == format.Group() {
			return m.Format
		}
		return format
	})
}

// weightSource is a run of a matrix's rows, and where it goes.
type weightSource struct {
	matrix   quant.Matrix
	from, to int
	part     *weightPart
	first    int // row within the part
}

func newWeights(ctx context.Context, device *hal.Device, matrices []quant.Matrix, target func(quant.Matrix) quant.Format) (*Weights, error) {
	w := &Weights{device: device}
	sources, err := w.plan(matrices, target)
	if err == nil {
		err = w.fill(ctx, sources)
	}
	if err != nil {
		w.Close()
		return nil, fmt.Errorf("NewWeights: %w", err)
	}
	return w, nil
}

// plan deals the matrices' rows out to parts.
func (w *Weights) plan(matrices []quant.Matrix, target func(quant.Matrix) quant.Format) ([]weightSource, error) {
	if w.device == nil || len(matrices) == 0 {
		return nil, errs.Invalid("a device and at least one matrix are needed")
	}
	caps := w.device.Capabilities()
	w.cols = matrices[0].Cols
	var sources []weightSource
	for i, m := range matrices {
		if err := m.Validate(); err != nil {
			return nil, err
		}
		if m.Cols != w.cols {
			return nil, errs.Invalid("matrix %d has %d columns, and the first has %d", i, m.Cols, w.cols)
		}
		layout, err := layoutFor(m, target(m), caps)
		if err == nil && layout.format == quant.Q8TwoField {
			m, err = quant.Convert(m, layout.format)
		}
		if err != nil {
			return nil, err
		}
		maxRows := min(bindable(caps), caps.Limits.BufferBytes-256) / layout.rowBytes() / tileRows * tileRows
		if maxRows == 0 {
			return nil, errs.Unsupported("rows of %d weights are too long for the device to bind", m.Cols)
		}
		for from := 0; from < m.Rows; from += maxRows {
			rows := min(maxRows, m.Rows-from)
			part := w.partWithRoom(layout, maxRows-rows)
			sources = append(sources, weightSource{matrix: m, from: from, to: from + rows, part: part, first: part.rows})
			part.rows += rows
			w.rows += rows
		}
	}
	return sources, nil
}

// partWithRoom returns the last part, if rows of this layout can follow its own, or else a new one.
func (w *Weights) partWithRoom(layout weightLayout, maxRows int) *weightPart {
	// A part has one set of column scales.
	if len(w.parts) > 0 && layout.format != quant.Q8TwoField {
		// Uploads start on a word, and a row of scales can be any number of bytes.
		if last := w.parts[len(w.parts)-1]; last.weightLayout == layout && last.rows <= maxRows && last.rows%4 == 0 {
			return last
		}
	}
	w.parts = append(w.parts, &weightPart{weightLayout: layout, first: w.rows, fitsF16: true})
	return w.parts[len(w.parts)-1]
}

// uploadBytes bounds the host memory that converted rows take at one time.
const uploadBytes = 2 << 20

func (w *Weights) fill(ctx context.Context, sources []weightSource) error {
	checksRange := len(w.device.Capabilities().Matrices) > 0
	for _, source := range sources {
		part := source.part
		step := roundUp(max(1, uploadBytes/part.rowBytes()), tileRows)
		var magnitudes weightRange
		for from := source.from; from < source.to; from += step {
			rows, err := part.convert(source.matrix, from, min(from+step, source.to))
			if err != nil {
				return err
			}
			if checksRange {
				magnitudes.add(rows)
			}
			if err := part.write(ctx, w.device, source.first+from-source.from, rows); err != nil {
				return err
			}
		}
		part.fitsF16 = part.fitsF16 && magnitudes.fitsF16()
	}
	return nil
}

// write uploads some of the part's rows. The first ones show which planes to allocate.
func (p *weightPart) write(ctx context.Context, device *hal.Device, first int, rows quant.Matrix) (err error) {
	for i, plane := range planesOf(&rows) {
		switch data := *plane; {
		case len(data) == 0 || i == columnPlane && first > 0:
		case i == columnPlane:
			p.planes[i], err = hal.FromSlice(ctx, device, hal.U8, data, len(data))
		default:
			if first == 0 {
				p.planes[i], err = device.NewTensor(hal.U8, p.rows, len(data)/rows.Rows)
			}
			if err == nil {
				err = hal.Write(ctx, p.planes[i].Slice(0, first, first+rows.Rows), data)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
