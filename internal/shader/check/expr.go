package check

import (
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/syntax"
)

var suffixTypes = map[byte]ir.Scalar{'i': ir.I32, 'u': ir.U32, 'f': ir.F32, 'h': ir.F16}

// expr checks an expression, and leaves a place unread.
func (c *checker) expr(e syntax.Expr) operand {
	c.descend(e.Pos())
	defer c.ascend()
	switch e := e.(type) {
	case *syntax.Bool:
		return operand{pos: e.Pos(), typ: ir.Bool, value: boolean(e.Value)}
	case *syntax.Int:
		return c.suffixed(operand{pos: e.Pos(), typ: abstractInt, value: constant{integer: e.Value}}, e.Suffix)
	case *syntax.Float:
		return c.suffixed(operand{pos: e.Pos(), typ: abstractFloat, value: constant{float: e.Value}}, e.Suffix)
	case *syntax.Name:
		return c.name(e)
	case *syntax.Index:
		return c.index(e)
	case *syntax.Member:
		return c.member(e)
	case *syntax.Unary:
		return c.unary(e)
	case *syntax.Binary:
		return c.binary(e)
	}
	call := e.(*syntax.Call)
	x, _ := c.call(call)
	if x.typ == nil {
		panic(failure(call.Pos(), "%s returns nothing", call.Callee.Name))
	}
	return x
}

// value checks an expression whose value is wanted.
func (c *checker) value(e syntax.Expr) operand { return c.loaded(c.expr(e)) }

func (c *checker) values(list []syntax.Expr) []operand {
	operands := make([]operand, len(list))
	for i, e := range list {
		operands[i] = c.value(e)
	}
	return operands
}

// constant checks an expression that must be a constant. An error calls it what.
func (c *checker) constant(e syntax.Expr, what string) operand {
	return requireConstant(c.value(e), what)
}

func (c *checker) condition(e syntax.Expr) operand { return c.convert(c.value(e), ir.Bool) }

func (c *checker) suffixed(literal operand, suffix byte) operand {
	if suffix == 0 {
		return literal
	}
	return c.convert(literal, suffixTypes[suffix])
}

func (c *checker) name(name *syntax.Name) operand {
	declared := c.resolve(name)
	if declared == nil && !isPredeclared(name.Name) {
		panic(c.undeclared(name))
	}
	if declared == nil || declared.operand == nil {
		panic(failure(name.Pos(), "%s is not a value", name.Name))
	}
	if name.Template != nil {
		panic(failure(name.Pos(), "%s takes no template arguments%s", name.Name, syntax.TemplateHint))
	}
	x := *declared.operand
	x.pos = name.Pos()
	return x
}

func isPredeclared(name string) bool { return isPredeclaredType(name) || isBuiltin(name) }
