package cases

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/kernels"
)

// Modulation says where a gate, a scale or a shift comes from.
type Modulation int

// Any greater Modulation is a table of that many entries.
const (
	Unmodulated Modulation = iota
	SharedVector
)

// RowOp is kernels.RowOp. Each table is a chunk of one of its own, [entries, 6, Width].
type RowOp struct {
	Rows, Width        int
	SkipAdd, SkipNorm  bool
	Bias, LayerScale   bool
	Weighted           bool
	Gate, Scale, Shift Modulation
	StrayIndices       bool // every third index is past a table, some of them far
	Factor             float32
	Out                hal.DType
	View               View
}

// indices returns nil if there is no table.
func (p RowOp) indices(r *rig) []int {
	entries := slices.DeleteFunc([]Modulation{p.Gate, p.Scale, p.Shift}, func(m Modulation) bool { return m <= SharedVector })
	if len(entries) == 0 {
		return nil
	}
	fewest, most := int(slices.Min(entries)), int(slices.Max(entries))
	strays := []int{fewest, most, 1 << 31, 1<<32 - 1<<8}
	indices := make([]int, p.Rows)
	for row := range indices {
		indices[row] = r.random.IntN(fewest)
		if p.StrayIndices && row%3 == 1 {
			indices[row] = strays[row/3%len(strays)]
		}
	}
	return indices
}

// modulation returns a tensor, and what gives each row its values, which are nil if there are none.
func (p RowOp) modulation(r *rig, from Modulation, chunk int, indices []int) (hal.Tensor, func(row int) []float64) {
	if from <= SharedVector {
		vector, tensor := r.optional(from == SharedVector, p.Width, p.View)
		return tensor, func(int) []float64 { return vector.row(0) }
	}
	const chunks = 6
	entries := int(from)
	table := r.normal(hal.F32, 1, entries, chunks, p.Width)
	return r.input(table, p.View).Slice(1, chunk, chunk+1).Reshape(entries, p.Width), func(row int) []float64 {
		if indices[row] >= entries {
			return slices.Repeat([]float64{math.NaN()}, p.Width)
		}
		return table.row(indices[row]*chunks + chunk)
	}
}

func (p RowOp) build(r *rig) func(*hal.Commands) {
	const epsilon = 1e-5
	x, indices := r.normal(hal.F32, 1, p.Rows, p.Width), p.indices(r)
	bias, biasTensor := r.optional(p.Bias, p.Width, p.View)
	layerScale, layerScaleTensor := r.optional(p.LayerScale, p.Width, p.View)
	weight, weightTensor := r.optional(p.Weighted, p.Width, p.View)
	gateTensor, gate := p.modulation(r, p.Gate, 5, indices)
	scaleTensor, scale := p.modulation(r, p.Scale, 1, indices)
	shiftTensor, shift := p.modulation(r, p.Shift, 0, indices)
	options := kernels.RowOptions{
		Bias: biasTensor, LayerScale: layerScaleTensor,
		Norm: kernels.NormOptions{Weight: weightTensor, Epsilon: epsilon, Scale: p.Factor},
		Gate: gateTensor, Scale: scaleTensor, Shift: shiftTensor, Index: r.integers(indices, p.View),
	}

	summed := x.row
	var out, xTensor, yTensor hal.Tensor
	if p.SkipAdd {
		xTensor = r.input(x, p.View)
	} else {
		y := r.normal(hal.F32, 1, p.Rows, p.Width)
		summed = func(row int) []float64 {
			return reference.Residual(x.row(row), y.row(row), bias.row(0), layerScale.row(0), gate(row))
		}
		xTensor, yTensor = r.overwritten(x, p.View, elementwise, summed), r.input(y, p.View)
	}
	if !p.SkipNorm {
		out = r.output(orF32(p.Out), x.shape, p.View, elementwise, func(row int) []float64 {
			normed := reference.Norm(summed(row), weight.row(0), epsilon)
			return reference.Scale(reference.Modulate(normed, scale(row), shift(row)), float64(cmp.Or(p.Factor, 1)))
		})
	}
	return func(cmd *hal.Commands) { kernels.RowOp(cmd, out, xTensor, yTensor, options) }
}
