package kernels

import (
	"fmt"
	"math/bits"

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
	planes      [planeCount]hal.Tensor
	fitsF16     bool // the matrix units can take the weights without a loss of range
}

// The planes of a quant.Matrix. All but the last grow with its rows.
const (
	dataPlane = iota
	ladderPlane
	scalePlane
	biasPlane
	columnPlane
	planeCount
)

// planeNames holds what the loaders call the planes.
var planeNames = [planeCount]string{"weight_data", "weight_ladders", "weight_scales", "weight_biases", "weight_columns"}

func planesOf(m *quant.Matrix) [planeCount]*[]byte {
	return [...]*[]byte{&m.Data, &m.Ladders, &m.Scales, &m.Biases, &m.ColumnScales}
}

// The values of FORMAT and FLOAT in the loaders.
const affineLoader = 1

var (
	loaderCodes = map[quant.Format]int{quant.Affine4Tiles: 2, quant.Q4TiledP: 3, quant.Q8Row: 4, quant.Q8TwoField: 5}
	floatCodes  = map[quant.Format]int{quant.F32: 0, quant.F16: 1, quant.BF16: 2}
)

// bind adds the arguments of formats/weights.wgsl to a dispatch.
func (p *weightPart) bind(d hal.Dispatch) hal.Dispatch {
	constants, loader := d.Program.Constants, loaderCodes[p.format]
	switch {
	case !p.quantised():
		constants["FORMAT"], constants["FLOAT"] = loader, floatCodes[p.format]
	case loader != 0:
		constants["FORMAT"], constants["BITS"] = loader, p.format.Bits()
	default:
		constants["FORMAT"], constants["BITS"], constants["FLOAT"] = affineLoader, p.format.Bits(), floatCodes[p.format.ScaleFormat()]
		d.Params["group_shift"] = bits.TrailingZeros(uint(p.format.Group() / p.block()))
	}
	for i, name := range planeNames {
		d.In[name] = p.planes[i]
	}
	d.Params["weight_rows"], d.Params["row_blocks"] = p.rows, p.rowBlocks()
	return d
}

// onHost returns the part as a CPU kernel sees it.
func (p *weightPart) onHost(host hal.Host) quant.Matrix {
	m := quant.Matrix{Format: p.format, Rows: p.rows, Cols: p.cols}
	for i, plane := range planesOf(&m) {
		*plane = host.Bytes(p.planes[i])
	}
	return m
}

// decodeRow is for matrices that NewWeights has validated, where an error is a bug. The CPU backend reports the panic.
func decodeRow(m quant.Matrix, values []float32, row int) {
	if err := m.DecodeRow(values, row); err != nil {
		panic(fmt.Sprint("decoding weights: ", err))
	}
}
