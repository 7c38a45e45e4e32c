package kernels

import (
	"fmt"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/quant"
)

// Weights is a matrix of [outputs, inputs] on a device, in the layout that the kernels read fastest.
type Weights struct {
	device     *hal.Device
	rows, cols int
	parts      []*weightPart
}

// Rows returns the number of outputs.
func (w *Weights) Rows() int {
	if w == nil {
		return 0
	}
	return w.rows
}

// Cols returns the number of inputs.
func (w *Weights) Cols() int {
	if w == nil {
		return 0
	}
	return w.cols
}

// Close frees the device's memory. Closing twice is harmless.
func (w *Weights) Close() error {
	if w == nil {
		return nil
	}
	for _, part := range w.parts {
		for _, plane := range part.planes {
			plane.Close()
		}
	}
	return nil
}

// weights requires an argument to be a matrix on the operation's device.
func (o *op) weights(name string, w *Weights) {
	o.require(w.Rows() > 0, "%s is missing", name)
	o.require(w == nil || w.device == o.cmd.Device(), "%s is on another device", name)
}

// weightPart is a run of rows that have one format and that one dispatch can bind.
type weightPart struct {
	weightLayout
	first, rows int
	planes      [3]hal.Tensor // the Data, Scales and Biases of a quant.Matrix
	fitsF16     bool          // the matrix units can take the weights without a loss of range
}

// weightLayout is a quant.Matrix without its rows.
type weightLayout struct {
	format quant.Format
	float  quant.Format // of the values, or else of the scales
	cols   int          // a multiple of colUnit
}

// colUnit divides the length of every row on a device, so that no kernel meets a partial block.
const colUnit = 64

// tileRows is the height of a quant.Affine4Tiles tile.
const tileRows = 64

func (l weightLayout) quantised() bool {
	return l.format == quant.Affine4 || l.format == quant.Affine4Tiles
}

// planeBytes returns what one row takes of each plane.
func (l weightLayout) planeBytes() [3]int {
	size := 2
	if l.float == quant.F32 {
		size = 4
	}
	groups := l.cols / 64
	switch l.format {
	case quant.Affine4:
		return [3]int{l.cols / 2, groups * size, groups * size}
	case quant.Affine4Tiles:
		return [3]int{l.cols / 2, groups * 2 * size}
	}
	return [3]int{l.cols * size}
}

// block returns the weights of one load: BLOCK in formats/weights.wgsl.
func (l weightLayout) block() int {
	if l.quantised() {
		return 32
	}
	return 8
}

func (l weightLayout) rowBlocks() int { return l.cols / l.block() }

// The values of FORMAT and FLOAT in the loaders.
var (
	formatCodes = map[quant.Format]int{quant.Affine4: 1, quant.Affine4Tiles: 2}
	floatCodes  = map[quant.Format]int{quant.F32: 0, quant.F16: 1, quant.BF16: 2}
)

// bind adds the arguments of formats/weights.wgsl to a dispatch.
func (p *weightPart) bind(d hal.Dispatch) hal.Dispatch {
	d.Program.Constants["FORMAT"], d.Program.Constants["FLOAT"] = formatCodes[p.format], floatCodes[p.float]
	d.In["weight_data"], d.In["weight_scales"], d.In["weight_biases"] = p.planes[0], p.planes[1], p.planes[2]
	d.Params["weight_rows"], d.Params["row_blocks"] = p.rows, p.rowBlocks()
	return d
}

// onHost returns the part as a CPU kernel sees it.
func (p *weightPart) onHost(host hal.Host) quant.Matrix {
	return quant.Matrix{
		Format: p.format, ScaleFormat: p.float, Rows: p.rows, Cols: p.cols,
		Data: host.Bytes(p.planes[0]), Scales: host.Bytes(p.planes[1]), Biases: host.Bytes(p.planes[2]),
	}
}

// decodeRow is for matrices that NewWeights has validated, where an error is a bug. The CPU backend reports the panic.
func decodeRow(m quant.Matrix, values []float32, row int) {
	if err := m.DecodeRow(values, row); err != nil {
		panic(fmt.Sprint("decoding weights: ", err))
	}
}
