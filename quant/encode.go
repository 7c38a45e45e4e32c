package quant

import (
	"cmp"
	"runtime"
	"sync"
)

// Encode stores row-major weights in a format, using all cores. The 4-bit
// formats get bf16 scales. A weight that is not finite, or that the format
// would make infinite, is an error.
func Encode(format Format, weights []float32, rows, cols int) (Matrix, error) {
	result, err := emptyMatrix(format, rows, cols)
	if err != nil {
		return Matrix{}, err
	}
	if len(weights) != rows*cols {
		return Matrix{}, result.invalid("got %d weights, want %d", len(weights), rows*cols)
	}
	return result.build(func(dst Matrix, from, to int) error {
		for row := from; row < to; row++ {
			if err := dst.encodeRow(row, weights[row*cols:][:cols]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Convert returns m in another format, or m itself if it already has it.
//
// Between Affine4 with bf16 scales and Affine4Tiles nothing is lost. Any other
// result is that of [Matrix.Decode] and [Encode], but needs only one row of
// float32 for each core.
func Convert(m Matrix, format Format) (Matrix, error) {
	if err := m.Validate(); err != nil {
		return Matrix{}, err
	}
	if m.Format == format {
		return m, nil
	}
	result, err := emptyMatrix(format, m.Rows, m.Cols)
	if err != nil {
		return Matrix{}, err
	}
	if m.hasAffineGroups() && result.hasAffineGroups() {
		return result.build(m.repackRows)
	}
	return result.build(m.reencodeRows)
}

func (m Matrix) repackRows(dst Matrix, from, to int) error {
	var group affineGroup
	for row := from; row < to; row++ {
		for index := range m.Cols / groupSize {
			m.loadGroup(row, index, &group)
			dst.storeGroup(row, index, &group)
		}
	}
	return nil
}

func (m Matrix) reencodeRows(dst Matrix, from, to int) error {
	weights := make([]float32, m.Cols)
	for row := from; row < to; row++ {
		m.decodeRow(weights, row)
		if err := dst.encodeRow(row, weights); err != nil {
			return err
		}
	}
	return nil
}

func (m Matrix) encodeRow(row int, weights []float32) error {
	if m.Format.isFloat() {
		return m.encodeFloatRow(row, weights)
	}
	return m.encodeAffineRow(row, weights)
}

func (m Matrix) unencodable(row, col int, weight float32) error {
	if !isFinite(weight) {
		return m.invalid("weight [%d, %d] is %v", row, col, weight)
	}
	return m.invalid("weight [%d, %d] is %v, which overflows the format", row, col, weight)
}

// emptyMatrix returns a matrix with a valid shape and no bytes yet.
func emptyMatrix(format Format, rows, cols int) (Matrix, error) {
	m := Matrix{Format: format, Rows: rows, Cols: cols}
	if format == Affine4 {
		m.ScaleFormat = BF16
	}
	return m, m.validateShape()
}

// weightsPerWorker is the least work that repays starting a goroutine.
const weightsPerWorker = 1 << 15

// build allocates m's bytes and has each core fill one range of rows. The
// error is that of the first range, whatever the timing.
func (m Matrix) build(fillRows func(dst Matrix, from, to int) error) (Matrix, error) {
	data, scales, biases := m.planeSizes(m.Rows)
	m.Data = make([]byte, data)
	if scales > 0 {
		m.Scales = make([]byte, scales)
	}
	if biases > 0 {
		m.Biases = make([]byte, biases)
	}

	// Whole blocks keep two cores from writing to one cache line of a tile.
	blockRows := layouts[m.Format].blockRows
	blocks := m.Rows / blockRows
	workers := min(runtime.GOMAXPROCS(0), blocks, 1+m.Rows*m.Cols/weightsPerWorker)
	failures := make([]error, workers)
	var running sync.WaitGroup
	for worker := range workers {
		from, to := blocks*worker/workers, blocks*(worker+1)/workers
		running.Go(func() { failures[worker] = fillRows(m, from*blockRows, to*blockRows) })
	}
	running.Wait()
	if err := cmp.Or(failures...); err != nil {
		return Matrix{}, err
	}
	return m, nil
}
