package chain

import (
	"fmt"
	"math"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/kernels"
)

// Guards keeps a chain's activations within the range of F16 without changing the mathematics:
// with a guard of g, from 0 to 14, values are stored divided by 2^g. A guard that is too small
// is widened as the chain runs. One that is too large costs precision for values below 2^(g−14).
type Guards struct {
	Norm int // the normed input of each half of a block
	QKV  int // q, k and v, and the attention's output
	MLP  int // the MLP's hidden values, unless it has Situ
}

// DefaultGuards returns 2, 3 and 8.
func DefaultGuards() Guards { return Guards{Norm: 2, QKV: 3, MLP: 8} }

const (
	maxGuard = 14
	// guardStep is what an overflow adds to a guard. An infinity does not tell how much is missing.
	guardStep = 3
	// largestF16 counts as an overflow, since a device may round larger values to it.
	largestF16 = 65504
)

func (g Guards) check() error {
	for s := range sites {
		if name, guard := g.at(s); *guard < 0 || *guard > maxGuard {
			return errs.Invalid("Guards.%s is %d, and must be from 0 to %d", name, *guard, maxGuard)
		}
	}
	return nil
}

// site is a place in a block where activations are F16.
type site int

const (
	attentionIn site = iota
	qkv
	attentionOut
	mlpIn
	mlpMid
	sites
)

var siteNames = [sites]string{"attn-in", "qkv", "attn-out", "mlp-in", "mlp-mid"}

// at returns the guard that protects a site.
func (g *Guards) at(s site) (name string, guard *int) {
	switch s {
	case qkv, attentionOut:
		return "QKV", &g.QKV
	case mlpMid:
		return "MLP", &g.MLP
	}
	return "Norm", &g.Norm
}

// shrink returns the factor that a site's values are stored with.
func (g Guards) shrink(s site) float32 {
	_, guard := g.at(s)
	return 1 / float32(int(1)<<*guard)
}

// guarded reports whether the pass keeps its activations in F16, and watches their range.
func (r *recorder) guarded() bool { return !r.peaks.IsZero() }

func (r *recorder) activations() hal.DType {
	if r.guarded() {
		return hal.F16
	}
	return hal.F32
}

// watch records the largest magnitude at a site of the current block. Looking only
// at the result would not do: Situ and the softmax can turn an infinity into a wrong number.
func (r *recorder) watch(s site, t hal.Tensor) {
	if r.guarded() {
		kernels.Amax(r.begin("amax", 0), r.peaks.Slice(0, r.block, r.block+1).Slice(1, int(s), int(s)+1), t)
	}
}

// peaks is the largest magnitude at each site of each block, and then that of the result.
type peaks []float32

func peakCount(s Stack) int { return len(s)*int(sites) + 1 }

func (p peaks) at(block int, s site) float64 { return float64(p[block*int(sites)+int(s)]) }

// overflow returns the first site that left the range. What follows it is spoilt, and tells nothing.
func (p peaks) overflow() (block int, s site, found bool) {
	for i, peak := range p[:len(p)-1] {
		if !(peak < largestF16) {
			return i / int(sites), site(i) % sites, true
		}
	}
	return 0, 0, false
}

func (p peaks) finite() bool {
	_, _, overflowed := p.overflow()
	return !overflowed && p[len(p)-1] <= math.MaxFloat32
}

// widened returns the guards to try after a run that was not finite.
func (p peaks) widened(guards Guards) (Guards, error) {
	block, s, found := p.overflow()
	if !found {
		return guards, fmt.Errorf("%w: a weight of the last block is not, or the stream overflowed F32", ErrNotFinite)
	}
	name, guard := guards.at(s)
	if *guard == maxGuard {
		return guards, fmt.Errorf("%w: %s of block %d overflows F16 even with Guards.%s at %d, or a weight before it is not finite",
			ErrNotFinite, siteNames[s], block, name, maxGuard)
	}
	*guard = min(*guard+guardStep, maxGuard)
	return guards, nil
}

// report returns each site's largest true value over the blocks.
func (p peaks) report(stack Stack, guards Guards) []Peak {
	largest := make([]Peak, sites)
	for s := range sites {
		largest[s].Site = siteNames[s]
		for i, block := range stack {
			shrink := guards.shrink(s)
			if s == mlpMid {
				shrink = block.MLP.shrink(guards)
			}
			if stored := p.at(i, s); stored/float64(shrink) > largest[s].True {
				largest[s] = Peak{Site: siteNames[s], Block: i, Stored: stored, True: stored / float64(shrink)}
			}
		}
	}
	return largest
}
