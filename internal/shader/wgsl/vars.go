package wgsl

import (
	"github.com/weft/weft/internal/shader/ir"
)

// findVars notes the values that wgpu accepts only in a var: arrays that are
// indexed at run time, and indices that it can see to be out of range, which it
// refuses even in a branch that is never taken.
func (em *emitter) findVars(body []ir.Stmt) {
	known := map[*ir.Value]uint32{}
	ir.Walk(body, func(node any) {
		switch n := node.(type) {
		case *ir.Let:
			if bits, ok := knownBits(n.Init, known); ok {
				known[n.Value] = bits
			}
		case *ir.Index:
			use, isNamed := n.Index.(*ir.Use)
			if bits, ok := knownBits(n.Index, known); ok && isNamed && !inRange(bits, n.Base.Type()) {
				em.inVar[use.Value] = true
			}
		}
		switch root := indexedValue(node).(type) {
		case *ir.Use:
			em.inVar[root.Value] = true
		case *ir.Construct:
			em.inVar[root] = true
		}
	})
}

// knownBits returns the bits of a literal, or of a let that is known to name one.
func knownBits(e ir.Expr, known map[*ir.Value]uint32) (bits uint32, ok bool) {
	switch e := e.(type) {
	case *ir.Literal:
		return e.Bits, true
	case *ir.Use:
		bits, ok = known[e.Value]
	}
	return bits, ok
}

func inRange(index uint32, t ir.Type) bool {
	_, length := ir.Components(t)
	if array, ok := t.(ir.Array); ok {
		length = array.Len
	}
	return length == 0 || index < uint32(length)
}
