// Package chain runs stacks of transformer blocks that stay on the device.
//
// Every stack is made of one description, the [Block]. A [Chain] takes a residual
// stream through a stack, as a diffusion transformer or an encoder does. A [Decoder]
// puts an embedding before a stack and an output head after it, and a [Sequence] feeds it tokens.
// Descriptions only refer to their weights: whoever made those closes them.
package chain

import (
	"cmp"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/weights"
	"github.com/weft/weft/kernels"
)

// Block is two steps on the residual stream x, F32 [tokens, width]:
//
//	x += gate₁ ⊙ MixerScale ⊙ Mixer(norm(x; MixerNorm) ⊙ (1 + scale₁) + shift₁)
//	x += gate₂ ⊙ MLPScale ⊙ MLP(norm(x; MLPNorm) ⊙ (1 + scale₂) + shift₂)
//
// The shifts, scales and gates are an [Input]'s modulation, and are left out without one.
type Block struct {
	MixerNorm kernels.NormOptions
	Mixer     Mixer
	MLPNorm   kernels.NormOptions
	MLP       MLP

	// MixerScale and MLPScale are layer scales, F32 [width]. Each is optional.
	MixerScale, MLPScale hal.Tensor
}

// half is one of a block's two steps.
type half int

const (
	mixerHalf half = iota
	mlpHalf
	halves
)

// projections returns the matrices that one step reads.
func (b Block) projections(h half) []Linear {
	if h == mixerHalf {
		return b.Mixer.projections()
	}
	return []Linear{b.MLP.GateUp, b.MLP.Down}
}

func (b Block) layerScaled() bool { return !b.MixerScale.IsZero() || !b.MLPScale.IsZero() }

func (b Block) check(width int) error {
	if b.Mixer == nil || b.Mixer == (*Attention)(nil) || b.Mixer == (*DeltaNet)(nil) {
		return errs.Invalid("there is no Mixer")
	}
	return cmp.Or(
		b.MLP.check(width), b.Mixer.check(width),
		checkNorm("MixerNorm", &b.MixerNorm, width), checkVector("MixerScale", b.MixerScale, width),
		checkNorm("MLPNorm", &b.MLPNorm, width), checkVector("MLPScale", b.MLPScale, width),
	)
}

// checkNorm takes an absent norm too.
func checkNorm(name string, norm *kernels.NormOptions, width int) error {
	if norm == nil {
		return nil
	}
	if norm.Epsilon < 0 || notFinite(norm.Epsilon) {
		return errs.Invalid("%s.Epsilon is %v, and must be finite and at least 0", name, norm.Epsilon)
	}
	return checkVector(name+".Weight", norm.Weight, width)
}

// checkVector takes an absent tensor too.
func checkVector(name string, t hal.Tensor, length int) error {
	if !t.IsZero() && (t.DType() != hal.F32 || t.Rank() != 1 || t.Len() != length) {
		return errs.Invalid("%s is %v, and must be F32 [%d]", name, t, length)
	}
	return nil
}

// Mixer is the part of a block through which tokens see each other. It owns
// whatever it remembers of earlier tokens. [Attention] and [DeltaNet] are Mixers.
type Mixer interface {
	// check reports what makes the description unusable on a stream of some width.
	check(width int) error
	// clone returns a copy that shares only tensors and weights.
	clone() Mixer
	projections() []Linear
	// maxPairs returns the most angles that a token can have.
	maxPairs() int
	// keyWork returns a token's multiply-adds for each token before it.
	keyWork() float64
	// narrowsPanel reports whether a Chain stores the first projection's output in F16, at the site qkv.
	narrowsPanel() bool
	// remembers describes the memory of one sequence, if any KV cache has entries of so many bits.
	remembers(kvBits int) (memoryForms, error)
	// mix records the mixer between its ends. The memory is empty in a pass without a past.
	mix(r *recorder, e ends, past memory)
}

// ends is where a half of a block takes its input and leaves its result.
type ends struct {
	in, out hal.Tensor
	// With a norm, both ends are the stream itself: the first projection applies the norm, and the last adds its result.
	norm *kernels.NormOptions
}

func (e ends) onStream() bool { return e.norm != nil }

// first returns the options of the projection that reads in.
func (e ends) first(multiplier float32) kernels.MatMulOptions {
	return kernels.MatMulOptions{Multiplier: multiplier, Norm: e.norm}
}

// last returns the options of the projection that writes out.
func (e ends) last(multiplier float32) kernels.MatMulOptions {
	return kernels.MatMulOptions{Multiplier: multiplier, Accumulate: e.onStream()}
}

// Linear is a projection y = Weights·x + Bias.
type Linear struct {
	Weights *kernels.Weights
	Bias    hal.Tensor // F32; optional
}

func (l Linear) matrix() *weights.Matrix { return (*weights.Matrix)(l.Weights) }

func (l Linear) check(name string, rows, cols int) error {
	if w := l.Weights; w.Rows() != rows || w.Cols() != cols || rows == 0 {
		return errs.Invalid("%s has %d rows and %d columns, and the block needs %d and %d", name, w.Rows(), w.Cols(), rows, cols)
	}
	return checkVector(name+".Bias", l.Bias, rows)
}

// work returns the multiply-adds for each token.
func (l Linear) work() float64 { return float64(l.Weights.Rows()) * float64(l.Weights.Cols()) }

// apply records the projection as a kernels.MatMul, whose options it completes.
func (l Linear) apply(r *recorder, y, x hal.Tensor, options kernels.MatMulOptions) {
	options.Bias, options.Precise = l.Bias, true
	for from, to := range pieces(x.Dim(0), r.pieceRows(x.Dim(0), l.work())) {
		cmd := r.begin("matmul", float64(to-from)*l.work())
		if r.inChain() {
			l.matrix().Admit(cmd)
		}
		kernels.MatMul(cmd, y.Slice(0, from, to), x.Slice(0, from, to), l.Weights, options)
	}
}
