package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/shader/ir"
)

// operand is a checked expression: a constant, a value known at run time, or a place.
type operand struct {
	pos   ir.Pos
	typ   ir.Type // nil for a call that returns nothing
	expr  ir.Expr // nil for a constant
	value constant

	// flattened marks a uniform struct, whose expr is a Construct of a Load of each field's parameter.
	flattened bool
}

func runtimeOperand(pos ir.Pos, e ir.Expr) operand { return operand{pos: pos, typ: e.Type(), expr: e} }

func (x operand) isConstant() bool { return x.expr == nil }

func (x operand) isPlace() bool { return ir.IsPlace(x.expr) }

// component returns one scalar of a constant vector. A scalar stands for a vector full of itself.
func (x operand) component(i int) constant {
	if _, ok := x.typ.(ir.Scalar); ok {
		return x.value
	}
	return x.value.part(i)
}

// anyComponent reports whether x is a constant scalar or vector with a component that passes the test.
func (x operand) anyComponent(test func(constant) bool) bool {
	for i := range lengthOf(x.typ) {
		if x.isConstant() && test(x.component(i)) {
			return true
		}
	}
	return false
}

func allConstant(list []operand) bool {
	return !slices.ContainsFunc(list, func(x operand) bool { return !x.isConstant() })
}

// componentwise builds a constant scalar or vector.
func componentwise(pos ir.Pos, t ir.Type, component func(i int) (constant, error)) operand {
	x := operand{pos: pos, typ: t}
	if _, ok := t.(ir.Scalar); ok {
		value, err := component(0)
		x.value = mustFold(pos, value, err)
		return x
	}
	x.value.parts = make([]constant, lengthOf(t))
	for i := range x.value.parts {
		value, err := component(i)
		x.value.parts[i] = mustFold(pos, value, err)
	}
	return x
}

func mustFold(pos ir.Pos, value constant, err error) constant {
	if err != nil {
		panic(failure(pos, "%v", err))
	}
	return value
}

func requireConstant(x operand, what string) operand {
	if !x.isConstant() {
		panic(failure(x.pos, "%s must be a constant", what))
	}
	return x
}

func requireInteger(x operand, what string) {
	if scalar, _ := x.typ.(ir.Scalar); !integers.has(scalar) {
		panic(failure(x.pos, "%s must be an integer, not %s", what, x.typ))
	}
}

// loaded returns x as a value, reading it if it is a place.
func (c *checker) loaded(x operand) operand {
	if x.flattened {
		c.spend(x.pos, len(x.expr.(*ir.Construct).Args))
		x.flattened = false
	}
	if !x.isPlace() {
		return x
	}
	if _, ok := x.typ.(ir.Atomic); ok {
		panic(failure(x.pos, "an atomic is read with atomicLoad"))
	}
	if !c.isConstructible(x.typ) {
		panic(failure(x.pos, "%s cannot be read as a whole", x.typ))
	}
	c.touch(originOf(x.expr), reads)
	x.expr = &ir.Load{Place: x.expr}
	return x
}

// convert gives a value the wanted type, which changes only abstract numbers.
func (c *checker) convert(x operand, want ir.Type) operand {
	if x.typ == want {
		return x
	}
	if !isConvertible(x.typ, want) {
		panic(failure(x.pos, "expected %s, found %s", want, x.typ))
	}
	return c.cast(x, want)
}

// cast changes the scalar type of a value.
func (c *checker) cast(x operand, to ir.Type) operand {
	switch {
	case x.typ == to:
		return x
	case !x.isConstant():
		return runtimeOperand(x.pos, &ir.Convert{Typed: typed(to), Operand: x.expr})
	}
	c.spendOn(x)
	value, err := convertConstant(x.value, x.typ, to)
	return operand{pos: x.pos, typ: to, value: mustFold(x.pos, value, err)}
}

func (c *checker) concrete(x operand) operand { return c.convert(x, concreteType(x.typ)) }

// emit returns the IR of an operand, giving an abstract constant its default type.
func (c *checker) emit(x operand) ir.Expr {
	if !x.isConstant() {
		return x.expr
	}
	x = c.concrete(x)
	c.spendOn(x)
	return constantExpr(x.value, x.typ)
}

func (c *checker) emitAll(list []operand) []ir.Expr {
	var exprs []ir.Expr
	for _, x := range list {
		exprs = append(exprs, c.emit(x))
	}
	return exprs
}

// spendOn counts a pass over a constant, whose parts may be shared and so be far more than its source.
func (c *checker) spendOn(x operand) {
	if x.value.parts != nil {
		traits := c.traits(x.typ)
		c.spend(x.pos, int(traits.scalars)*traits.depth)
	}
}

// splat widens a scalar to a vector of the given length. It leaves a vector as it is.
func splat(x operand, length int) operand {
	scalar, ok := x.typ.(ir.Scalar)
	if !ok || length == 1 {
		return x
	}
	vector := ir.Vector{Elem: scalar, Len: length}
	if x.isConstant() {
		return operand{pos: x.pos, typ: vector, value: constant{parts: slices.Repeat([]constant{x.value}, length)}}
	}
	return runtimeOperand(x.pos, &ir.Construct{Typed: typed(vector), Args: []ir.Expr{x.expr}})
}

// typeNames lists the types of operands, for a message.
func typeNames(list []operand) string {
	var names []string
	for _, x := range list {
		names = append(names, typeName(x.typ))
	}
	return strings.Join(names, ", ")
}

// counted returns "1 noun" or "2 nouns".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
