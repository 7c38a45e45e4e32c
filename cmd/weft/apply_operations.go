package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
	"github.com/weft/weft/model"
	"github.com/weft/weft/quant"
)

const outputName = "out"

// operations holds what each "op" of the metadata runs.
var operations = map[string]func(*job) (checkpoint.Tensor, error){
	"attention": applyAttention,
	"logits":    applyLogits,
	"matmul":    applyMatMul,
}

// weightReaders holds what reads each "format" of a matmul.
var weightReaders = map[string]func(*job) (quant.Matrix, error){
	"affine4": readAffine4,
	"bf16":    readFloats(checkpoint.BF16),
	"f16":     readFloats(checkpoint.F16),
	"f32":     readFloats(checkpoint.F32),
}

func listKeys[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}

// choose returns the entry of a table that a key of the metadata names.
func choose[V any](j *job, key string, table map[string]V) (V, error) {
	name := j.text(key)
	entry, known := table[name]
	j.require(known, "the %s %q is not supported, only %s", key, name, listKeys(table))
	return entry, j.err
}

func apply(j *job) (checkpoint.Tensor, error) {
	operation, err := choose(j, "op", operations)
	if err != nil {
		return checkpoint.Tensor{}, err
	}
	return operation(j)
}

func applyMatMul(j *job) (checkpoint.Tensor, error) {
	weights, err := readWeights(j)
	if err != nil {
		return checkpoint.Tensor{}, err
	}
	defer weights.Close()
	x := j.input("x", "M, K", checkpoint.F32)
	defer x.Close()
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

func readAffine4(j *job) (quant.Matrix, error) {
	floats := []checkpoint.DType{checkpoint.BF16, checkpoint.F16, checkpoint.F32}
	return checkpoint.AffineMatrix(
		j.tensor("weight", "N, K/8", checkpoint.U32),
		j.tensor("scales", "N, K/64", floats...),
		j.tensor("biases", "N, K/64", floats...),
	)
}

func applyAttention(j *job) (checkpoint.Tensor, error) {
	options := kernels.AttentionOptions{Causal: j.flag("causal")}
	q := j.input("q", "B, Tq, H, D", checkpoint.F16)
	defer q.Close()
	k := j.input("k", "B, Tk, Hkv, D", checkpoint.F16)
	defer k.Close()
	v := j.input("v", "B, Tk, Hkv, D", checkpoint.F16)
	defer v.Close()
	return j.compute(q.Shape(), func(cmd *hal.Commands, out hal.Tensor) { kernels.Attention(cmd, out, q, k, v, options) })
}

func applyLogits(j *job) (checkpoint.Tensor, error) {
	dir := filepath.FromSlash(j.text("model"))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(j.dir, dir)
	}
	// An absolute path is never taken for a name to download.
	dir, err := filepath.Abs(dir)
	j.fail(err)
	ids, err := j.tensor("tokens", "n", checkpoint.U32).Uint32s()
	if j.fail(err); j.err != nil {
		return checkpoint.Tensor{}, j.err
	}
	tokens := make([]int, len(ids))
	for i, id := range ids {
		tokens[i] = int(id)
	}

	m, err := model.Load(j.ctx, j.device, dir, model.LoadOptions{})
	if err != nil {
		return checkpoint.Tensor{}, err
	}
	defer m.Close()
	logits, err := m.Logits(j.ctx, tokens)
	if err != nil {
		return checkpoint.Tensor{}, fmt.Errorf("running %s: %w", dir, err)
	}
	return checkpoint.Float32Tensor(outputName, []int{len(tokens), m.Config().Vocab}, logits), nil
}
