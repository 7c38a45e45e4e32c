package check

import (
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/syntax"
)

func (c *checker) assign(s *syntax.Assign) ir.Stmt {
	if s.Target == nil {
		return discard(c.value(s.Value))
	}
	target := c.expr(s.Target)
	c.requireAssignable(target)
	c.touch(originOf(target.expr), writes)
	value := c.assignedValue(s, target)
	if s.Op == "" {
		return &ir.Assign{Place: target.expr, Value: c.emit(c.convert(value, target.typ))}
	}
	left, right := c.matchOperands(s.Pos(), s.Op, target, value)
	if left.typ != target.typ {
		panic(failure(s.Pos(), "%s= gives %s, which cannot be stored in %s", s.Op, left.typ, target.typ))
	}
	return &ir.Assign{Place: target.expr, Op: s.Op, Value: c.emit(right)}
}

// assignedValue returns the right side of an assignment, which is 1 for ++ and --.
func (c *checker) assignedValue(s *syntax.Assign, target operand) operand {
	if s.Value != nil {
		return c.value(s.Value)
	}
	requireInteger(target, "the operand of "+s.Op+s.Op)
	return operand{pos: s.Pos(), typ: target.typ, value: constant{integer: 1}}
}

func (c *checker) requireAssignable(target operand) {
	_, isSwizzle := target.expr.(*ir.Swizzle)
	_, isAtomic := target.typ.(ir.Atomic)
	switch {
	case target.isConstant():
		panic(failure(target.pos, "cannot assign to a constant"))
	case target.flattened:
		panic(failure(target.pos, "cannot write to a uniform"))
	case isSwizzle:
		panic(failure(target.pos, "cannot assign to several components at once"))
	case !target.isPlace():
		panic(failure(target.pos, "only a var can be assigned to"))
	case isAtomic:
		panic(failure(target.pos, "an atomic is written with atomicStore"))
	case !c.isConstructible(target.typ):
		panic(failure(target.pos, "%s cannot be written as a whole", target.typ))
	}
	requireWritable(target.pos, target.expr)
}

// discard is the assignment of x to "_".
func discard(x operand) ir.Stmt {
	if x.isConstant() {
		return nil
	}
	if _, isPointer := x.typ.(ir.Pointer); !isPointer {
		return &ir.Eval{Expr: x.expr}
	}
	// An address is no value to the targets, so only its indices are left to evaluate.
	if indices := evaluateIndices(deref(x).expr); len(indices) > 0 {
		return &ir.Block{Body: indices}
	}
	return nil
}

func evaluateIndices(place ir.Expr) []ir.Stmt {
	switch place := place.(type) {
	case *ir.Index:
		return append(evaluateIndices(place.Base), &ir.Eval{Expr: place.Index})
	case *ir.Member:
		return evaluateIndices(place.Base)
	}
	return nil
}
