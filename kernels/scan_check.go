package kernels

import (
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
)

// scanArgument is a tensor of a scan, and what it must be.
type scanArgument struct {
	name     string
	tensor   hal.Tensor
	required bool
	dtype    hal.DType
	shape    []int
}

func (s scan) check(o *op) {
	if s.checkSizes(o); o.err != nil {
		return
	}
	o.finite("Epsilon", s.Epsilon, 0)
	o.require(s.Convention == AdjacentPairs || s.Convention == OfficialMamba, "Convention is %d, which is none of the conventions", s.Convention)
	s.checkLengths(o)

	written := s.written()
	all := append(s.read(), written...)
	for _, a := range all {
		if a.required || !a.tensor.IsZero() {
			o.tensor(a.name, a.tensor, a.dtype)
			o.shape(a.name, a.tensor, a.shape...)
		}
	}
	for _, out := range written {
		for _, other := range all {
			if other.name != out.name {
				o.apart(out.name, out.tensor, other.name, other.tensor)
			}
		}
	}
}

// checkSizes checks the tensors that the sizes are taken from.
func (s scan) checkSizes(o *op) {
	o.tensor("X", s.X, hal.F32)
	o.require(s.X.Rank() == 4, "X is %v, and must be [B, L, H, P]", s.X)
	o.tensor("C", s.C, hal.F32)
	o.require(s.C.Rank() == 5, "C is %v, and must be [B, L, R, G, N]", s.C)
	o.require(s.heads()%max(s.groups(), 1) == 0, "X has %d heads, which is not a multiple of the %d groups of C", s.heads(), s.groups())
	o.require(2*s.angles() <= s.stateWidth(), "Angle has %d angles, and the %d columns of C make only %d pairs",
		s.angles(), s.stateWidth(), s.stateWidth()/2)
	switch {
	case o.err != nil:
	case s.rank() > MaxScanRank:
		o.err = errs.Unsupported("C has rank %d, and the most is %d", s.rank(), MaxScanRank)
	case max(s.headWidth(), s.stateWidth()) > MaxScanWidth:
		o.err = errs.Unsupported("X has width %d and C has width %d, and the most is %d", s.headWidth(), s.stateWidth(), MaxScanWidth)
	}
}

func (s scan) checkLengths(o *op) {
	if s.Lengths == nil {
		return
	}
	o.require(s.batch() == 1, "X has a batch of %d, and with Lengths it must have 1", s.batch())
	total := 0
	for i, length := range s.Lengths {
		o.require(length >= 0 && length <= s.tokens(), "Lengths[%d] is %d, and X has %d tokens", i, length, s.tokens())
		total += length
	}
	o.require(total == s.tokens(), "Lengths add up to %d, and X has %d tokens", total, s.tokens())
}

func (s scan) read() []scanArgument {
	perHead := []int{s.batch(), s.tokens(), s.heads()}
	perColumn := []int{s.batch(), s.tokens(), s.rank(), s.groups(), s.stateWidth()}
	angles := []int{s.batch(), s.tokens(), s.angles()}
	if s.Angle.Rank() > len(angles) {
		angles = []int{s.batch(), s.tokens(), s.heads(), s.angles()}
	}
	bias, mix := []int{s.heads(), s.rank(), s.stateWidth()}, []int{s.heads(), s.rank(), s.headWidth()}
	return []scanArgument{
		{"C", s.C, true, hal.F32, perColumn},
		{"B", s.B, true, hal.F32, perColumn},
		{"X", s.X, true, hal.F32, s.X.Shape()},
		{"Z", s.Z, false, hal.F32, s.X.Shape()},
		{"LogDecay", s.LogDecay, true, hal.F32, perHead},
		{"Step", s.Step, true, hal.F32, perHead},
		{"Trap", s.Trap, true, hal.F32, perHead},
		{"Angle", s.Angle, false, hal.F32, angles},
		{"CBias", s.CBias, true, hal.F32, bias},
		{"BBias", s.BBias, true, hal.F32, bias},
		{"MixX", s.MixX, true, hal.F32, mix},
		{"MixZ", s.MixZ, !s.Z.IsZero(), hal.F32, mix},
		{"MixOut", s.MixOut, false, hal.F32, mix},
		{"Skip", s.Skip, false, hal.F32, []int{s.heads()}},
		{"Norm", s.Norm, false, hal.F32, []int{s.heads(), s.headWidth()}},
	}
}

func (s scan) written() []scanArgument {
	y := s.X.Shape()
	if s.MixOut.IsZero() {
		y = []int{s.batch(), s.tokens(), s.rank(), s.heads(), s.headWidth()}
	}
	sequences, state := s.batch(), s.State
	if s.Lengths != nil {
		sequences = len(s.Lengths)
	}
	given := !state.Phase.IsZero() || !state.Matrix.IsZero() || !state.Key.IsZero() || !state.X.IsZero()
	return []scanArgument{
		{"y", s.y, true, hal.F32, y},
		{"State.Phase", state.Phase, given && s.angles() > 0, hal.U32, []int{sequences, s.heads(), s.angles()}},
		{"State.Matrix", state.Matrix, given, hal.F32, []int{sequences, s.heads(), s.headWidth(), s.stateWidth()}},
		{"State.Key", state.Key, given, hal.F32, []int{sequences, s.rank(), s.heads(), s.stateWidth()}},
		{"State.X", state.X, given, hal.F32, []int{sequences, s.heads(), s.headWidth()}},
	}
}
