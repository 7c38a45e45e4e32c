package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

// RowOptions holds what RowOp has beyond AddNorm. Every tensor is optional.
type RowOptions struct {
	// Bias and LayerScale are F32 [width].
	Bias, LayerScale hal.Tensor
	// Norm is the norm, and its Scale multiplies the modulated result.
	Norm NormOptions
	// Gate, Scale and Shift are the modulation. Each is F32 [width], which all rows share, or a
	// table F32 [entries, width]. They are often columns of one table, or of two.
	Gate, Scale, Shift hal.Tensor
	// Index is U32 [rows], the entry that each row of x takes from the tables.
	// An index past a table makes NaN of the row that is computed from it.
	Index hal.Tensor
}

// RowOp records AddNorm with a layer scale and modulation, in one pass:
//
//	x  += Gate ⊙ LayerScale ⊙ (y + Bias)
//	out = Norm.Scale · (x/√(mean(x²) + Norm.Epsilon) ⊙ Norm.Weight ⊙ (1 + Scale) + Shift)
//
// If y is the zero Tensor the first line is left out, and if out is, the second. The tensors of
// a line that is left out must be absent too. Types and shapes are as for AddNorm, and without y, out may be x.
func RowOp(cmd *hal.Commands, out, x, y hal.Tensor, options RowOptions) {
	rowOp{out: out, x: x, y: y, adds: !y.IsZero(), norms: !out.IsZero(), RowOptions: options}.record(cmd, "RowOp")
}

// rowOp is RowOp, or one launch of it.
type rowOp struct {
	out, x, y   hal.Tensor
	adds, norms bool
	width       int
	RowOptions
}

func (r rowOp) record(cmd *hal.Commands, name string) {
	record(cmd, name, func(o *op) { o.checkRowOp(r) }, func(o *op) {
		r.width, r.Norm.Scale = r.x.Dim(-1), orOne(r.Norm.Scale)
		for _, t := range []*hal.Tensor{&r.Bias, &r.LayerScale, &r.Norm.Weight, &r.Gate, &r.Scale, &r.Shift} {
			*t = o.input(*t, quad)
		}
		stage := o.inputRows
		if r.adds {
			stage = o.updatedRows
		}
		for piece := range o.rowPieces(stage(r.x, quad), o.inputRows(r.y, quad), o.outputRows(r.out, quad), r.Index) {
			r.x, r.y, r.out, r.Index = piece[0], piece[1], piece[2], piece[3]
			o.dispatchRowOp(r)
		}
	})
}

func (o *op) checkRowOp(r rowOp) {
	o.tensor("x", r.x, hal.F32)
	o.require(r.adds || r.norms, "y and out are both missing")
	if r.adds {
		o.tensor("y", r.y, hal.F32)
		o.shape("y", r.y, r.x.Shape()...)
		o.apartOrSame("x", r.x, "y", r.y)
		o.apart("out", r.out, "x", r.x)
		o.apartOrSame("out", r.out, "y", r.y)
	}
	if r.norms {
		o.checkNorm(r.out, r.x, r.Norm)
		o.apartOrSame("out", r.out, "x", r.x)
	}
	o.checkRowOptions(r)
}

func (o *op) checkRowOptions(r rowOp) {
	width := r.x.Dim(-1)
	o.optional("Bias", r.Bias, hal.F32, width)
	o.optional("LayerScale", r.LayerScale, hal.F32, width)
	o.optional("Index", r.Index, hal.U32, r.x.Len()/max(width, 1))
	o.checkModulation("Gate", r.Gate, r.Index, width)
	o.checkModulation("Scale", r.Scale, r.Index, width)
	o.checkModulation("Shift", r.Shift, r.Index, width)
	o.require(r.Index.IsZero() || max(r.Gate.Rank(), r.Scale.Rank(), r.Shift.Rank()) == 2,
		"Index is given, and none of Gate, Scale and Shift is a table")

	for _, option := range []struct {
		name   string
		tensor hal.Tensor
		used   bool
		needs  string
	}{
		{"Bias", r.Bias, r.adds, "y"}, {"LayerScale", r.LayerScale, r.adds, "y"}, {"Gate", r.Gate, r.adds, "y"},
		{"Weight", r.Norm.Weight, r.norms, "out"}, {"Scale", r.Scale, r.norms, "out"}, {"Shift", r.Shift, r.norms, "out"},
		{"Index", r.Index, true, ""},
	} {
		o.require(option.used || option.tensor.IsZero(), "%s is given, and %s is missing", option.name, option.needs)
		o.apart("out", r.out, option.name, option.tensor)
		if r.adds {
			o.apart("x", r.x, option.name, option.tensor)
		}
	}
}

func (o *op) checkModulation(name string, t, index hal.Tensor, width int) {
	if !t.IsZero() {
		o.tensor(name, t, hal.F32)
		o.require(t.Rank() <= 2 && t.Dim(-1) == width, "%s is %v, and must be [%d] or [entries, %[3]d]", name, t, width)
		o.require(t.Dim(-2) <= 1 || !index.IsZero(), "%s is a table of %d entries, and Index is missing", name, t.Dim(-2))
	}
}

// lastIndex returns the greatest index that a table has an entry for. A shared vector serves any.
func lastIndex(table hal.Tensor) uint32 {
	if table.Rank() < 2 {
		return math.MaxUint32
	}
	return uint32(table.Dim(0) - 1)
}

func (o *op) dispatchRowOp(r rowOp) {
	constants, grid := o.normTeams(r.x, named{
		"ADDS": r.adds, "NORMS": r.norms, "WEIGHTED": !r.Norm.Weight.IsZero(), "OUT_F16": isF16(r.out),
		"BIASED": !r.Bias.IsZero(), "LAYER_SCALED": !r.LayerScale.IsZero(), "INDEXED": !r.Index.IsZero(),
		"GATED": !r.Gate.IsZero(), "SCALED": !r.Scale.IsZero(), "SHIFTED": !r.Shift.IsZero(),
	})
	table := func(t hal.Tensor) []int { return []int{int(lastIndex(t)), stride(t, -2, quad)} }
	d := hal.Dispatch{
		Program: bothForms("norm.wgsl", constants, r.onHost),
		Grid:    grid,
		In: tensors{
			"x": r.x, "residual": r.y, "weight": r.Norm.Weight, "bias": r.Bias, "layer_scale": r.LayerScale,
			"gates": r.Gate, "scales": r.Scale, "shifts": r.Shift, "indices": r.Index,
		},
		Out: tensors{"out": r.out},
		Params: named{
			"rows": r.x.Dim(0), "width": r.width, "epsilon": r.Norm.Epsilon, "scale": r.Norm.Scale, "nan": nan(),
			"x_stride": stride(r.x, 0, quad), "residual_stride": stride(r.y, 0, quad), "out_stride": stride(r.out, 0, quad),
			"index_stride": stride(r.Index, 0, 1), "gate_table": table(r.Gate), "scale_table": table(r.Scale), "shift_table": table(r.Shift),
		},
	}
	if r.adds {
		d.Out["x"] = r.x
	}
	o.cmd.Dispatch(d)
}
