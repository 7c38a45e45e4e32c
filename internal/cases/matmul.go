package cases

import (
	"cmp"
	"encoding/binary"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

// Matrix describes random weights.
type Matrix struct {
	N, K   int
	Format quant.Format // a float format or Affine4; 0 means Affine4
	Scales quant.Format // of Affine4; 0 means BF16
	Size   float64      // a typical weight; 0 means 0.05
}

var dtypeOf = map[quant.Format]hal.DType{quant.F32: hal.F32, quant.F16: hal.F16, quant.BF16: hal.BF16}

// weights returns a random matrix on the device, and what gives its rows in float64.
func (r *rig) weights(m Matrix) (*kernels.Weights, func(row int) []float64) {
	matrix := quant.Matrix{Format: cmp.Or(m.Format, quant.Affine4), Rows: m.N, Cols: m.K}
	size := cmp.Or(m.Size, 0.05)
	// Even a dry run needs values, since their range decides the variant.
	data := rig{random: r.random}
	var row func(int) []float64
	if matrix.Format == quant.Affine4 {
		row = data.fillAffine4(&matrix, cmp.Or(m.Scales, quant.BF16), size)
	} else {
		values := data.normal(dtypeOf[matrix.Format], size, m.N, m.K)
		matrix.Data, row = values.packed(), values.row
	}
	w, err := kernels.NewWeights(r.ctx, r.device, matrix)
	r.keep(w, err)
	r.inputBytes += matrix.Bytes()
	return w, row
}

func (r *rig) fillAffine4(matrix *quant.Matrix, scaleFormat quant.Format, size float64) func(row int) []float64 {
	codes := make([]byte, 0, matrix.Rows*matrix.Cols/2)
	for len(codes) < cap(codes) {
		codes = binary.LittleEndian.AppendUint64(codes, r.random.Uint64())
	}
	scales := r.normal(dtypeOf[scaleFormat], size/4, matrix.Rows, matrix.Cols/64)
	biases := r.normal(dtypeOf[scaleFormat], size/4, matrix.Rows, matrix.Cols/64)
	for i, scale := range scales.values {
		biases.set(i, float64(biases.values[i]-7.5*scale))
	}
	matrix.Data, matrix.Scales, matrix.Biases, matrix.ScaleFormat = codes, scales.packed(), biases.packed(), scaleFormat
	rowBytes := matrix.Cols / 2
	return func(row int) []float64 {
		return reference.Affine4Row(codes[row*rowBytes:][:rowBytes], scales.row(row), biases.row(row))
	}
}

// packed returns the values as a file holds them.
func (a array) packed() []byte {
	size := a.dtype.Size()
	data := make([]byte, 0, len(a.values)*size+2)
	for _, value := range a.values {
		data = binary.LittleEndian.AppendUint32(data, encode(a.dtype, value))[:len(data)+size]
	}
	return data
}

// MatMul is kernels.MatMul on M tokens. Zero types mean F32.
type MatMul struct {
	M int
	Matrix
	X, Y       hal.DType
	XSize      float64 // a typical input; 0 means 1
	XInBF16    bool    // the F32 inputs are values of bf16, so that a variant that rounds them loses nothing
	Multiplier float32
	Bias       bool
	Precise    bool
	View       View
}

func (p MatMul) build(r *rig) func(*hal.Commands) {
	w, weightRow := r.weights(p.Matrix)
	x := r.normal(p.X, cmp.Or(p.XSize, 1), p.M, p.K)
	if p.XInBF16 {
		x = r.normal(hal.BF16, cmp.Or(p.XSize, 1), p.M, p.K)
		x.dtype = hal.F32
	}
	r.forbidsBF16Error = p.XInBF16 || p.Precise
	bias, biasTensor := r.optional(p.Bias, p.N, p.View)
	var rows [][]float64
	y := r.output(orF32(p.Y), []int{p.M, p.N}, p.View, summed, func(token int) []float64 {
		for len(rows) < p.N {
			rows = append(rows, weightRow(len(rows)))
		}
		inputs, want := x.row(token), make([]float64, p.N)
		for o, row := range rows {
			want[o] = float64(cmp.Or(p.Multiplier, 1)) * reference.Dot(inputs, row)
		}
		if p.Bias {
			return reference.Add(want, bias.row(0))
		}
		return want
	})
	xTensor := r.input(x, p.View)
	return func(cmd *hal.Commands) {
		kernels.MatMul(cmd, y, xTensor, w, kernels.MatMulOptions{Multiplier: p.Multiplier, Bias: biasTensor, Precise: p.Precise})
	}
}

// Embed is kernels.Embed on random ids, among them the first and the last.
type Embed struct {
	Tokens int
	Matrix
	View View
}

func (p Embed) build(r *rig) func(*hal.Commands) {
	table, row := r.weights(p.Matrix)
	ids := make([]int, p.Tokens)
	for i := 1; i < len(ids); i++ {
		ids[i] = r.random.IntN(p.N)
	}
	ids[len(ids)-1] = p.N - 1
	out := r.output(hal.F32, []int{p.Tokens, p.K}, p.View, elementwise, func(token int) []float64 { return row(ids[token]) })
	idTensor := r.integers(ids, p.View)
	return func(cmd *hal.Commands) { kernels.Embed(cmd, out, idTensor, table) }
}
