package kernels

import (
	"cmp"
	"math"

	"github.com/weft/weft/hal"
)

// RotateOptions describes what is done to each head u of a token, in this order:
//
//  1. With Norm, u ← norm(u).
//  2. With Table, the pair (u[j], u[j + pairs]) turns by the angle j of the
//     token's position, for j < pairs. Entries from 2·pairs on stay.
type RotateOptions struct {
	// Norm is the q/k norm. It is optional.
	Norm *NormOptions
	// Table is F32 [positions, pairs, 2], each angle's cosine and sine, as Rotary.Table
	// makes it. It is optional. A position past the table gives NaN.
	Table hal.Tensor
	// Position is U32 [sequences], the position of each sequence's first token.
	// Without it that is 0. It is read when the commands run, so one recording serves every step.
	Position hal.Tensor
}

// Rotate records out = rotate(x), the rotary position embedding of queries or keys.
//
// x and out are F32 or F16, of one shape [sequences, tokens, heads, width] or
// [tokens, heads, width]. The width is at most 512. out may be x.
func Rotate(cmd *hal.Commands, out, x hal.Tensor, options RotateOptions) {
	record(cmd, "Rotate", func(o *op) {
		o.tensor("out", out, hal.F32, hal.F16)
		o.checkRotation("out", out, x, options)
		o.shape("out", out, x.Shape()...)
		o.apartOrSame("out", out, "x", x)
	}, func(o *op) {
		o.rotate(rotation{out: o.output(asSequences(out), quad), RotateOptions: options}, x)
	})
}

// Append records cache[Position + t] = rotate(x[t]): new keys, or new values
// if the options hold only a Position, go to their place in a KV cache.
//
// x is as for Rotate, and cache is F16 of the same shape but with any number of
// tokens. Tokens past its end are dropped. A value too large for F16 is stored
// as NaN, so that Attention's result shows it.
func Append(cmd *hal.Commands, cache, x hal.Tensor, options RotateOptions) {
	record(cmd, "Append", func(o *op) {
		o.tensor("cache", cache, hal.F16)
		o.checkRotation("cache", cache, x, options)
		if o.err == nil {
			want := x.Shape()
			want[x.Rank()-3] = cmp.Or(cache.Dim(-3), x.Dim(-3))
			o.shape("cache", cache, want...)
		}
		o.apart("cache", cache, "x", x)
	}, func(o *op) {
		cache = asSequences(cache)
		out := o.input(cache, quad)
		if !out.Same(cache) {
			o.copyBack(cache, out)
		}
		o.rotate(rotation{out: out, appends: true, RotateOptions: options}, x)
	})
}

const maxRotatedWidth = 512

func (o *op) checkRotation(outName string, out, x hal.Tensor, options RotateOptions) {
	o.tensor("x", x, hal.F32, hal.F16)
	o.checkHeads("x", x, maxRotatedWidth)
	o.optional("Position", options.Position, hal.U32, asSequences(x).Dim(0))
	o.apart(outName, out, "Position", options.Position)
	if options.Norm != nil {
		o.checkNormOptions(out, *options.Norm)
	}
	if table := options.Table; !table.IsZero() {
		o.tensor("Table", table, hal.F32)
		o.require(table.Rank() == 3 && table.Dim(2) == 2 && 2*table.Dim(1) <= x.Dim(-1),
			"Table is %v, and must be [positions, pairs, 2] with at most %d pairs", table, x.Dim(-1)/2)
		o.require(table.Dim(0) >= x.Dim(-3), "Table has %d positions, and x has %d tokens", table.Dim(0), x.Dim(-3))
		o.apart(outName, out, "Table", table)
	}
}

type rotation struct {
	out, x  hal.Tensor
	width   int
	appends bool
	RotateOptions
	norm NormOptions // Norm's value at the time of recording
}

func (o *op) rotate(r rotation, x hal.Tensor) {
	r.x, r.width, r.Position = o.input(asSequences(x), quad), x.Dim(-1), o.input(r.Position, 1)
	if r.Norm != nil {
		r.norm = *r.Norm
	}
	r.norm.Weight, r.norm.Scale = o.input(r.norm.Weight, quad), orOne(r.norm.Scale)
	if !r.Table.IsZero() && (!r.Table.Contiguous() || !vectored(r.Table, 2)) {
		r.Table = o.stagedInput(r.Table, 2)
	}
	if o.failed() {
		return
	}

	const threads = maxRotatedWidth / quad
	team := ceilPower(r.x.Dim(3) / quad)
	constants := o.teamConstants(threads, team, named{
		"WIDTH": r.width, "PAIRS": r.Table.Dim(1), "NORMS": r.Norm != nil, "WEIGHTED": !r.norm.Weight.IsZero(),
		"POSITIONED": !r.Position.IsZero(), "APPENDS": r.appends, "IN_F16": isF16(r.x), "OUT_F16": isF16(r.out),
	})
	o.cmd.Dispatch(hal.Dispatch{
		Program: bothForms("rotate.wgsl", constants, r.onHost),
		Grid:    []int{ceilDiv(r.x.Dim(1)*r.x.Dim(2), threads/team), r.x.Dim(0)},
		In:      tensors{"x": r.x, "weight": r.norm.Weight, "table": r.Table, "position": r.Position},
		Out:     tensors{"out": r.out},
		Params: named{
			"counts": r.x.Shape()[:3], "x_strides": headStrides(r.x, quad), "out_strides": headStrides(r.out, quad),
			"table_rows": r.Table.Dim(0), "capacity": r.out.Dim(1), "epsilon": r.norm.Epsilon, "scale": r.norm.Scale, "nan": nan(),
		},
	})
}

func (r rotation) onHost(host hal.Host) {
	x, out, positions := floatsOf(host, r.x), floatsOf(host, r.out), uint32sOf(host, r.Position)
	weight, table := float32sOf(host, r.norm.Weight), float32sOf(host, r.Table)
	tokens, heads := r.x.Dim(1), r.x.Dim(2)
	host.Parallel(r.x.Dim(0)*tokens*heads, func(from, to int) {
		u := make([]float32, r.width)
		for unit := from; unit < to; unit++ {
			sequence, token, head := unit/heads/tokens, unit/heads%tokens, unit%heads
			place := token
			if positions != nil {
				place += int(min(positions[sequence], 1<<30))
			}
			x.load(u, headStart(r.x, sequence, token, head))
			factor := r.norm.Scale
			if r.Norm != nil {
				factor *= inverseRMS(u, r.norm.Epsilon)
			}
			scaleRow(u, u, factor, weight)
			r.turn(u, table, place)

			if !r.appends {
				out.store(headStart(r.out, sequence, token, head), u)
			} else if place < r.out.Dim(1) {
				markOverflow(u)
				out.store(headStart(r.out, sequence, place, head), u)
			}
		}
	})
}

func (r rotation) turn(u, table []float32, place int) {
	pairs := r.Table.Dim(1)
	if pairs > 0 && place >= r.Table.Dim(0) {
		fill(u, nan())
		return
	}
	for j := range pairs {
		cos, sin := table[2*(place*pairs+j)], table[2*(place*pairs+j)+1]
		u[j], u[j+pairs] = u[j]*cos-u[j+pairs]*sin, u[j]*sin+u[j+pairs]*cos
	}
}

const largestF16 = 65504

func markOverflow(values []float32) {
	for i, value := range values {
		if math.Abs(float64(value)) > largestF16 {
			values[i] = nan()
		}
	}
}
