package chain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/kernels"
)

// recorder records one pass of a stack. All but cmd is optional.
type recorder struct {
	cmd    *hal.Commands
	angles hal.Tensor // F32 [positions, pairs, 2]

	// A Sequence has a past, whose tokens position, U32 [1], counts.
	past     []memory
	position hal.Tensor

	// The rest is a Chain's.
	sequences  int
	skip       []int
	modulation hal.Tensor // F32 [6, width], or [blocks, entries, 6, width] with an index
	index      hal.Tensor
	guards     guardTable
	peaks      hal.Tensor // F32 [peakCount]
	schedule   *schedule

	block int // the one that is being recorded
}

// residual is a step's result, which is still to be added to the stream. The addition shares a launch with the next norm.
type residual struct{ branch, layerScale, gate hal.Tensor }

// blocks records all but the last addition to x. The caller recycles the branch.
func (r *recorder) blocks(s Stack, x hal.Tensor) (last residual) {
	normed, branch := r.cmd.Scratch(r.activations(), x.Shape()...), r.cmd.Scratch(hal.F32, x.Shape()...)
	defer r.recycle(normed)
	for i, block := range s {
		if slices.Contains(r.skip, i) || r.cmd.Err() != nil {
			continue
		}
		r.block = i
		var past memory
		if r.past != nil {
			past = r.past[i]
		}
		r.enter(mixerHalf, normed, x, last, block.MixerNorm)
		block.Mixer.mix(r, ends{in: normed, out: branch}, past)
		last = residual{branch, block.MixerScale, r.modulator(mixerHalf, gateChunk)}

		r.enter(mlpHalf, normed, x, last, block.MLPNorm)
		block.MLP.apply(r, ends{in: normed, out: branch})
		last = residual{branch, block.MLPScale, r.modulator(mlpHalf, gateChunk)}
	}
	return last
}

// decode is blocks for a Sequence. One token's time goes to launches, so
// its projections take over the norms and the additions, and leave no residual.
func (r *recorder) decode(s Stack, x hal.Tensor) (last residual) {
	if x.Dim(0) > 1 || slices.ContainsFunc(s, Block.layerScaled) {
		return r.blocks(s, x)
	}
	for i, block := range s {
		block.Mixer.mix(r, ends{in: x, out: x, norm: &block.MixerNorm}, r.past[i])
		block.MLP.apply(r, ends{in: x, out: x, norm: &block.MLPNorm})
	}
	return residual{}
}

// enter starts a half of a block: it adds the half before to x, and makes this one's input.
func (r *recorder) enter(h half, normed, x hal.Tensor, previous residual, norm kernels.NormOptions) {
	r.startHalf(h)
	input := [halves]site{attentionIn, mlpIn}[h]
	norm.Scale = cmp.Or(norm.Scale, 1) * r.shrink(input)
	r.add(normed, x, previous, kernels.RowOptions{Norm: norm, Shift: r.modulator(h, shiftChunk), Scale: r.modulator(h, scaleChunk)})
	r.watch(input, normed)
}

// add adds a residual, if there is one, to x. If out is given, it takes the norm of the sum.
func (r *recorder) add(out, x hal.Tensor, step residual, options kernels.RowOptions) {
	options.LayerScale, options.Gate, options.Index = step.layerScale, step.gate, r.index
	kernels.RowOp(r.begin("norm", 0), out, x, step.branch, options)
}

// wholeStack records all of a stack on x.
func (r *recorder) wholeStack(s Stack, x hal.Tensor) {
	last := r.blocks(s, x)
	r.add(hal.Tensor{}, x, last, kernels.RowOptions{})
	r.recycle(last.branch)
}

// Each half of a block has three chunks of a row of modulation.
const (
	shiftChunk = iota
	scaleChunk
	gateChunk
	halfChunks
	rowChunks = int(halves) * halfChunks
)

// modulator returns one chunk of the block's modulation: a vector, a table, or nothing.
func (r *recorder) modulator(h half, chunk int) hal.Tensor {
	at, width := int(h)*halfChunks+chunk, r.modulation.Dim(-1)
	switch r.modulation.Rank() {
	case 0:
		return hal.Tensor{}
	case 2:
		return r.modulation.Slice(0, at, at+1).Reshape(width)
	}
	table := r.modulation.Slice(0, r.block, r.block+1).Reshape(r.modulation.Dim(1), rowChunks*width)
	return table.Slice(1, at*width, (at+1)*width)
}

// inChain reports whether the pass is a Chain's, which keeps its activations in F16 and watches their range.
func (r *recorder) inChain() bool { return r.schedule != nil }

func (r *recorder) activations() hal.DType {
	if r.inChain() {
		return hal.F16
	}
	return hal.F32
}

// shrink returns the factor that the current block stores a site's values with.
func (r *recorder) shrink(s site) float32 { return r.guards.shrink(r.block, s) }

// watch records the largest magnitude at a site of the current block. Looking only
// at the result would not do: Situ and the softmax can turn an infinity into a wrong number.
func (r *recorder) watch(s site, t hal.Tensor) {
	if r.inChain() {
		r.amax(s.in(r.block), t)
	}
}

func (r *recorder) amax(peak int, t hal.Tensor) {
	kernels.Amax(r.begin("amax", 0), r.peaks.Slice(0, peak, peak+1), t)
}

func (r *recorder) recycle(tensors ...hal.Tensor) {
	for _, t := range tensors {
		r.cmd.Recycle(t)
	}
}

// err returns why recording stopped, and where.
func (r *recorder) err() error {
	if err := r.cmd.Err(); err != nil {
		return fmt.Errorf("block %d: %w", r.block, err)
	}
	return nil
}
