package kernels

import (
	"fmt"

	"github.com/weft/weft/internal/tiles"
)

// shaped is a problem whose tiles can be tuned.
type shaped interface{ tileShape() tiles.Shape }

// tuned returns the usual tiles, unless the device's profile names one of the candidates.
// The kernel is the path of the shader that the tiles configure, without its extension.
//
// Every candidate must be right for this device and this very problem: a profile can only
// select among them. String must tell them apart. They are not listed on a device without a profile.
func tuned[P shaped, T fmt.Stringer](o *op, kernel string, problem P, usual T, candidates func() []T) T {
	chooser := o.caps.Tuning
	if chooser == nil || o.failed() {
		return usual
	}
	site := tiles.Site{Kernel: kernel, Shape: problem.tileShape(), Default: usual.String()}
	if observer, observes := chooser.(tiles.Observer); observes {
		var names []string
		for _, t := range candidates() {
			names = append(names, t.String())
		}
		observer.Observe(site, names)
	}
	if name := chooser.Choose(site); name != "" && name != site.Default {
		for _, t := range candidates() {
			if t.String() == name {
				return t
			}
		}
	}
	return usual
}

func (p product) tileShape() tiles.Shape {
	return tiles.MatMul{
		Format: p.w.Format.String(), Tokens: p.tokens(), Rows: p.w.Rows, Cols: p.w.Cols,
		Norm: p.fused.norms, SwiGLU: p.fused.swiGLU, Accumulate: p.fused.accumulates,
	}
}

func (a attention) tileShape() tiles.Shape {
	return tiles.Attention{
		Sequences: a.sequences(), Queries: a.queries(), Keys: a.keyCapacity(),
		Heads: a.heads(), KeyHeads: a.heads() / a.headsPerKey(), Width: a.width(),
		Bits: a.bits, Causal: a.Causal, Positioned: !a.Position.IsZero(),
	}
}

func (d delta) tileShape() tiles.Shape {
	return tiles.Delta{
		Sequences: d.sequences(), Tokens: d.tokens(), Heads: d.heads(), KeyHeads: d.keyHeads(),
		KeyWidth: d.keyWidth, Width: d.width(), Precise: d.Precise,
	}
}

func (s scan) tileShape() tiles.Shape {
	return tiles.Scan{
		Tokens: s.batch() * s.tokens(), Heads: s.heads(),
		P: s.headWidth(), N: s.stateWidth(), Angles: s.angles(), Rank: s.rank(), Precise: s.Precise || s.Serial,
	}
}
