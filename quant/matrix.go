package quant

import (
	"math"

	"github.com/weft/weft/internal/errs"
)

// Matrix is a weight matrix of [Rows, Cols] = [outputs, inputs]. Its bytes may
// be unaligned and may belong to a read-only file mapping: this package never
// writes to a Matrix that it is given.
type Matrix struct {
	Format     Format
	Rows, Cols int

	// Data holds the values of a float format, or the codes of a quantised one.
	Data []byte
	// Scales holds the [Rows, Cols/64] scales of Affine4, or the metadata words
	// of Affine4Tiles.
	Scales []byte
	// Biases holds the [Rows, Cols/64] biases of Affine4.
	Biases []byte
	// ScaleFormat is the type of Affine4's scales and biases: BF16, F16 or F32.
	// The other formats ignore it.
	ScaleFormat Format
}

// maxWeights keeps every size in bits, and so in bytes, within an int.
const maxWeights = math.MaxInt / 32

// Validate reports whether the format allows the shape, and whether the byte
// slices have exactly the lengths that both call for.
func (m Matrix) Validate() error {
	if err := m.validateShape(); err != nil {
		return err
	}
	data, scales, biases := m.planeSizes(m.Rows)
	switch {
	case len(m.Data) != data:
		return m.invalid("Data has %d bytes, want %d", len(m.Data), data)
	case len(m.Scales) != scales:
		return m.invalid("Scales has %d bytes, want %d", len(m.Scales), scales)
	case len(m.Biases) != biases:
		return m.invalid("Biases has %d bytes, want %d", len(m.Biases), biases)
	}
	return nil
}

func (m Matrix) validateShape() error {
	if !m.Format.valid() {
		return errs.Invalid("unknown weight format %v", m.Format)
	}
	layout := layouts[m.Format]
	switch {
	case m.Rows <= 0 || m.Cols <= 0:
		return m.invalid("rows and columns must be positive")
	case m.Rows > maxWeights/m.Cols:
		return m.invalid("too many weights")
	case m.Rows%layout.blockRows != 0:
		return m.invalid("rows must be a multiple of %d", layout.blockRows)
	case m.Cols%layout.blockCols != 0:
		return m.invalid("columns must be a multiple of %d", layout.blockCols)
	case m.Format == Affine4 && !m.ScaleFormat.isFloat():
		return m.invalid("ScaleFormat is %v, want bf16, f16 or f32", m.ScaleFormat)
	}
	return nil
}

// planeSizes returns the bytes that the first rows take in each of the slices.
func (m Matrix) planeSizes(rows int) (data, scales, biases int) {
	weights := rows * m.Cols
	switch m.Format {
	case Affine4:
		scales = weights / groupSize * layouts[m.ScaleFormat].bits / 8
		biases = scales
	case Affine4Tiles:
		scales = weights / groupSize * metadataBytes
	}
	return weights * layouts[m.Format].bits / 8, scales, biases
}

func (m Matrix) invalid(format string, args ...any) error {
	return errs.Invalid("%v matrix [%d, %d]: "+format, append([]any{m.Format, m.Rows, m.Cols}, args...)...)
}

// Bytes returns the size of the matrix in memory.
func (m Matrix) Bytes() int { return len(m.Data) + len(m.Scales) + len(m.Biases) }

// Slice returns the rows from `from` up to but not including `to`, sharing m's
// bytes. Affine4Tiles can be cut only at multiples of 64.
func (m Matrix) Slice(from, to int) (Matrix, error) {
	if err := m.Validate(); err != nil {
		return Matrix{}, err
	}
	if from < 0 || from >= to || to > m.Rows {
		return Matrix{}, m.invalid("rows %d to %d are empty or out of range", from, to)
	}
	if block := layouts[m.Format].blockRows; from%block != 0 || to%block != 0 {
		return Matrix{}, m.invalid("rows %d to %d do not start and end at multiples of %d", from, to, block)
	}
	dataFrom, scalesFrom, biasesFrom := m.planeSizes(from)
	dataTo, scalesTo, biasesTo := m.planeSizes(to)
	m.Rows = to - from
	m.Data = m.Data[dataFrom:dataTo:dataTo]
	m.Scales = m.Scales[scalesFrom:scalesTo:scalesTo]
	m.Biases = m.Biases[biasesFrom:biasesTo:biasesTo]
	return m, nil
}

// DecodeRow writes one row to dst[:m.Cols]. It does not allocate.
func (m Matrix) DecodeRow(dst []float32, row int) error {
	if err := m.Validate(); err != nil {
		return err
	}
	if row < 0 || row >= m.Rows {
		return m.invalid("row %d is out of range", row)
	}
	if len(dst) < m.Cols {
		return m.invalid("a row does not fit in %d values", len(dst))
	}
	m.decodeRow(dst[:m.Cols], row)
	return nil
}

// Decode returns all the weights, row-major.
func (m Matrix) Decode() ([]float32, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	weights := make([]float32, m.Rows*m.Cols)
	for row := range m.Rows {
		m.decodeRow(weights[row*m.Cols:][:m.Cols], row)
	}
	return weights, nil
}

func (m Matrix) decodeRow(dst []float32, row int) {
	switch m.Format {
	case Affine4:
		m.decodeAffineRow(dst, row)
	case Affine4Tiles:
		m.decodeTileRow(dst, row)
	default:
		decodeFloats(m.Format, dst, m.floatRow(row))
	}
}
