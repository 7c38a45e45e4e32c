package check

import "github.com/weft/weft/internal/shader/ir"

// access is the set of things that a function does to some memory.
type access uint8

const (
	reads access = 1 << iota
	writes
)

func (a access) conflictsWith(b access) bool { return a != 0 && b != 0 && (a|b)&writes != 0 }

// origin is where a place starts: a variable or a pointer parameter.
type origin struct {
	variable *ir.Variable
	pointer  *ir.Value
}

func originOf(place ir.Expr) origin {
	root := ir.Root(place)
	if ref, ok := root.(*ir.Ref); ok {
		return origin{variable: ref.Variable}
	}
	return origin{pointer: root.(*ir.Deref).Pointer.(*ir.Use).Value}
}

func (o origin) name() string {
	if o.variable != nil {
		return o.variable.Name
	}
	return o.pointer.Name
}

func (o origin) space() ir.Space {
	if o.variable != nil {
		return o.variable.Space
	}
	return o.pointer.Type.(ir.Pointer).Space
}

// touch records an access, if it is to memory that a caller's pointer could also reach.
func (c *checker) touch(o origin, how access) {
	if c.body != nil && (o.pointer != nil || o.space() == ir.PrivateSpace) {
		c.body.accesses[o] |= how
	}
}

// checkAliasing refuses a call that writes to a variable which it also reaches
// in another way. That leaves a target free to pass a pointer by copying.
func (c *checker) checkAliasing(pos ir.Pos, callee *function, args []operand) {
	passed := map[origin]access{}
	for i, param := range callee.Params {
		if _, isPointer := param.Type.(ir.Pointer); !isPointer {
			continue
		}
		o := originOf(deref(args[i]).expr)
		how := callee.accesses[origin{pointer: param}] | reads // copying reads even what the callee does not
		if how.conflictsWith(passed[o] | callee.accesses[o]) {
			panic(failure(args[i].pos, "%s would reach %s in two ways, and write to it", callee.Name, o.name()))
		}
		passed[o] |= how
		c.touch(o, how)
	}
	c.spend(pos, len(callee.accesses))
	for o, how := range callee.accesses {
		if o.variable != nil {
			c.touch(o, how)
		}
	}
}
