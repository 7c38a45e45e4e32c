package main

import (
	"fmt"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/quant"
)

// weightReaders holds what reads each "format" of a matmul.
var weightReaders = map[string]func(*job) (quant.Matrix, error){
	"affine4": readAffine(4),
	"affine8": readAffine(8),
	"bf16":    readFloats(checkpoint.BF16),
	"f16":     readFloats(checkpoint.F16),
	"f32":     readFloats(checkpoint.F32),
	"q4tp":    readPacked(quant.Q4TiledP),
	"q8_2f":   readPacked(quant.Q8TwoField),
	"q8row":   readPacked(quant.Q8Row),
}

func applyMatMul(j *job) (checkpoint.Tensor, error) {
	weights, err := readWeights(j)
	if err != nil {
		return checkpoint.Tensor{}, err
	}
	defer weights.Close()
	x := j.input("x", "M, K", checkpoint.F32)
	return j.compute([]int{x.Dim(0), weights.Rows()}, func(cmd *hal.Commands, out hal.Tensor) {
		kernels.MatMul(cmd, out, x, weights, kernels.MatMulOptions{})
	})
}

func readWeights(j *job) (*kernels.Weights, error) {
	read, err := choose(j, "format", weightReaders)
	if err != nil {
		return nil, err
	}
	matrix, err := read(j)
	j.fail(err)
	rows, cols := j.count("rows"), j.count("cols")
	j.require(rows == matrix.Rows && cols == matrix.Cols,
		"the metadata has %d rows and %d cols, and the weights have %d and %d", rows, cols, matrix.Rows, matrix.Cols)
	if j.err != nil {
		return nil, j.err
	}
	return kernels.NewWeights(j.ctx, j.device, matrix)
}

func readFloats(dtype checkpoint.DType) func(*job) (quant.Matrix, error) {
	return func(j *job) (quant.Matrix, error) { return j.tensor("weight", "N, K", dtype).Matrix() }
}

func readAffine(bits int) func(*job) (quant.Matrix, error) {
	floats := []checkpoint.DType{checkpoint.BF16, checkpoint.F16, checkpoint.F32}
	return func(j *job) (quant.Matrix, error) {
		return checkpoint.AffineMatrix(
			j.tensor("weight", fmt.Sprintf("N, K/%d", 32/bits), checkpoint.U32),
			j.tensor("scales", "N, groups", floats...),
			j.tensor("biases", "N, groups", floats...),
			bits,
		)
	}
}

func readPacked(format quant.Format) func(*job) (quant.Matrix, error) {
	return func(j *job) (quant.Matrix, error) {
		return quant.Unpack(format, j.tensor("data", "bytes", checkpoint.U8).Data, j.count("rows"), j.count("cols"))
	}
}
