package cases

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/parallel"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

// Matrix describes random weights.
type Matrix struct {
	N, K   int
	Format quant.Format // any constant but Affine4Tiles; 0 means Affine4
	Group  int          // of Affine4 and Affine8; 0 means 64
	Scales quant.Format // of Affine4 and Affine8; 0 means BF16
	Size   float64      // a typical weight; 0 means 0.05
}

var dtypeOf = map[quant.Format]hal.DType{quant.F32: hal.F32, quant.F16: hal.F16, quant.BF16: hal.BF16}

// weightRows appends a row of a matrix in float64.
type weightRows = func(to []float64, row int) []float64

// weights returns a random matrix on the device, and its twin.
func (r *rig) weights(m Matrix) (*kernels.Weights, reference.Matrix) {
	matrix, rows := r.matrix(m)
	w, err := kernels.NewWeights(r.ctx, r.device, matrix)
	r.keep(w, err)
	r.inputBytes += matrix.Bytes()
	return w, reference.Matrix{Rows: m.N, AppendRow: rows}
}

// matrix returns a random matrix on the host, and its rows.
func (r *rig) matrix(m Matrix) (quant.Matrix, weightRows) {
	matrix := quant.Matrix{Format: cmp.Or(m.Format, quant.Affine4), Rows: m.N, Cols: m.K}
	if matrix.Format.ScaleFormat() != 0 {
		format, err := quant.Affine(matrix.Format.Bits(), cmp.Or(m.Group, 64), cmp.Or(m.Scales, quant.BF16))
		matrix.Format, r.err = cmp.Or(format, matrix.Format), cmp.Or(r.err, err)
	}
	rows := r.fillMatrix(&matrix, cmp.Or(m.Size, 0.05))
	return matrix, rows
}

func (r *rig) fillMatrix(m *quant.Matrix, size float64) weightRows {
	// Even a dry run needs floats, since their range decides the variant.
	wet := rig{random: r.random}
	if dtype, isFloat := dtypeOf[m.Format]; isFloat {
		values := wet.normal(dtype, size, m.Rows, m.Cols)
		m.Data = values.packed()
		return values.appendRow
	}
	m.Data = r.randomBytes(m.Rows * m.Cols * m.Format.Bits() / 8)
	switch m.Format {
	case quant.Q4TiledP:
		return wet.fillLadders(m, size)
	case quant.Q8Row, quant.Q8TwoField:
		return wet.fillInt8Scales(m, size)
	default:
		return wet.fillAffineScales(m, size)
	}
}

// randomBytes returns zeros in a dry run.
func (r *rig) randomBytes(count int) []byte {
	data := make([]byte, count+8)
	if !r.dry {
		r.inRandomRanges((count+7)/8, func(random *rand.Rand, from, to int) {
			for word := from; word < to; word++ {
				binary.LittleEndian.PutUint64(data[8*word:], random.Uint64())
			}
		})
	}
	return data[:count]
}

// rowOf returns one row's share of a plane of m.
func rowOf(m *quant.Matrix, plane []byte, row int) []byte {
	size := len(plane) / m.Rows
	return plane[row*size:][:size]
}

func (r *rig) fillAffineScales(m *quant.Matrix, size float64) weightRows {
	dtype, groups := dtypeOf[m.Format.ScaleFormat()], m.Cols/m.Format.Group()
	codes := math.Exp2(float64(m.Format.Bits()))
	scales, biases := r.normal(dtype, 4*size/codes, m.Rows, groups), r.normal(dtype, size/4, m.Rows, groups)
	parallel.Ranges(len(scales.values), rangeSize, func(from, to int) {
		for i := from; i < to; i++ {
			biases.set(i, float64(biases.values[i])-(codes-1)/2*float64(scales.values[i]))
		}
	})
	m.Scales, m.Biases = scales.packed(), biases.packed()
	return func(to []float64, row int) []float64 {
		return reference.AppendAffineRow(to, rowOf(m, m.Data, row), m.Format.Bits(), scales.narrowRow(row), biases.narrowRow(row))
	}
}

// fillLadders gives each row about three octaves of scales.
func (r *rig) fillLadders(m *quant.Matrix, size float64) weightRows {
	ladders := r.normal(hal.F16, 1, m.Rows, 2)
	for at := 0; at < len(ladders.values); at += 2 {
		ladders.set(at, math.Log2(size/16)+float64(ladders.values[at])/2)
		ladders.set(at+1, 0.1+float64(ladders.values[at+1])/50)
	}
	m.Ladders, m.Scales = ladders.packed(), r.randomBytes(m.Rows*((m.Cols/32*5+7)/8))
	return func(to []float64, row int) []float64 {
		ladder := ladders.row(row)
		return reference.AppendLadderRow(to, rowOf(m, m.Data, row), rowOf(m, m.Scales, row), ladder[0], ladder[1])
	}
}

// fillInt8Scales shares the size evenly between the fields, so that their product can leave f16's range while each stays inside.
func (r *rig) fillInt8Scales(m *quant.Matrix, size float64) weightRows {
	const typicalCode = 74
	var columnScales array
	if size /= typicalCode; m.Format == quant.Q8TwoField {
		size = math.Sqrt(size)
		columnScales = r.normal(hal.F16, size, m.Cols)
		m.ColumnScales = columnScales.packed()
	}
	scales := r.normal(hal.F16, size, m.Rows)
	m.Scales = scales.packed()
	columns := columnScales.row(0)
	return func(to []float64, row int) []float64 {
		return reference.AppendInt8Row(to, rowOf(m, m.Data, row), float64(scales.values[row]), columns)
	}
}

// packed returns the values as a file holds them.
func (a array) packed() []byte {
	size := a.dtype.Size()
	data := make([]byte, len(a.values)*size)
	parallel.Ranges(len(a.values), rangeSize, func(from, to int) { putValues(data[from*size:], size, a.dtype, a.values[from:to]) })
	return data
}
