package wgsl

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/lower"
	"github.com/weft/weft/internal/shader/printer"
)

type code = printer.Code

func (em *emitter) expr(expr ir.Expr) code {
	switch e := expr.(type) {
	case *ir.Literal:
		return literal(e.T, e.Bits)
	case *ir.Construct:
		return em.construct(e)
	case *ir.Use:
		return printer.Primary("%s", em.names.Of(e.Value))
	case *ir.Ref:
		if em.params[e.Variable] != nil {
			return em.param(e.Variable)
		}
		return printer.Primary("%s", em.names.Of(e.Variable))
	case *ir.Load:
		return em.expr(e.Place)
	case *ir.Index:
		return em.index(e)
	case *ir.Member:
		return printer.Primary("%s.%s", em.expr(e.Base).Tight(), em.names.Fields(e.Base.Type().(*ir.Struct))[e.Field])
	case *ir.Swizzle:
		return printer.Swizzle(em.expr(e.Base), e.Components...)
	case *ir.AddressOf:
		if deref, ok := e.Place.(*ir.Deref); ok {
			return em.expr(deref.Pointer)
		}
		return printer.Unary("&", em.expr(e.Place))
	case *ir.Deref:
		return printer.Unary("*", em.expr(e.Pointer))
	case *ir.Unary:
		return printer.Unary(e.Op, em.expr(e.Operand))
	case *ir.Binary:
		return em.binary(e)
	case *ir.Convert:
		return call(em.typeName(e.T), em.expr(e.Operand))
	case *ir.Bitcast:
		return call("bitcast<"+em.typeName(e.T)+">", em.expr(e.Operand))
	case *ir.Call:
		return call(em.names.Of(e.Function), em.exprs(e.Args)...)
	}
	return em.builtin(expr.(*ir.Builtin))
}

func (em *emitter) exprs(list []ir.Expr) []code {
	codes := make([]code, len(list))
	for i, e := range list {
		codes[i] = em.expr(e)
	}
	return codes
}

// literal spells a scalar with its type: wgpu infers none in many places.
func literal(t ir.Type, bits uint32) code {
	var text string
	switch {
	case t == ir.Bool:
		text = strconv.FormatBool(bits != 0)
	case t == ir.U32:
		return printer.Unsigned(bits)
	case t == ir.I32 && int32(bits) == math.MinInt32:
		text = "i32(-2147483648)"
	case t == ir.I32:
		text = strconv.Itoa(int(int32(bits))) + "i"
	default:
		text = printer.Decimal(math.Float32frombits(bits)) + "f"
	}
	return printer.Number(text)
}

func isZero(e ir.Expr) bool {
	known, ok := e.(*ir.Literal)
	return ok && known.Bits == 0
}

func (em *emitter) construct(e *ir.Construct) code {
	if _, isScalar := e.T.(ir.Scalar); isScalar && len(e.Args) == 0 {
		return literal(e.T, 0)
	}
	value := call(em.typeName(e.T), em.exprs(e.Args)...)
	if em.inVar[e] {
		return printer.Primary("%s", em.need(value.Text, "table", "var<private> %s: %s = %s;\n", em.typeName(e.T), value))
	}
	return value
}

func (em *emitter) index(e *ir.Index) code {
	if t, index := em.tensorElement(e); t != nil {
		return em.element(t, index)
	}
	known, isKnown := e.Index.(*ir.Literal)
	_, isVector := e.Base.Type().(ir.Vector)
	switch {
	case !isKnown:
		return printer.Primary("%s[%s]", em.expr(e.Base).Tight(), em.expr(e.Index))
	case !isVector:
		return printer.Primary("%s[%d]", em.expr(e.Base).Tight(), known.Bits)
	}
	base := e.Base
	if load, ok := base.(*ir.Load); ok {
		base = load.Place
	}
	if ref, ok := base.(*ir.Ref); ok && em.params[ref.Variable] != nil {
		return printer.Primary("%s", em.params[ref.Variable][known.Bits])
	}
	return printer.Swizzle(em.expr(base), int(known.Bits))
}

func (em *emitter) binary(e *ir.Binary) code {
	left, right := e.Left, e.Right
	if needsOwnDivision(e.Op, right) {
		return call(em.division(e), em.expr(left), em.expr(right))
	}
	if strings.Contains("+-*/%", e.Op) {
		// Arithmetic takes a scalar beside a vector, as the source had it.
		if scalar := lower.Splatted(right); scalar != nil {
			right = scalar
		} else if scalar := lower.Splatted(left); scalar != nil {
			left = scalar
		}
	}
	return printer.Infix(em.operand(e.Op, left), e.Op, em.operand(e.Op, right))
}

// operand is expr, but spells masks in hexadecimal.
func (em *emitter) operand(op string, e ir.Expr) code {
	if known, ok := e.(*ir.Literal); ok && known.T == ir.U32 && strings.Contains("&|^", op) {
		return printer.Mask(known.Bits)
	}
	return em.expr(e)
}

func (em *emitter) builtin(e *ir.Builtin) code {
	if lower.IsAtomic(e) {
		if t, index := em.tensorElement(e.Args[0].(*ir.AddressOf).Place); t != nil && t.recast() {
			return call(em.signedAtomic(t, e.Name), append([]code{em.unsigned(index)}, em.exprs(e.Args[1:])...)...)
		}
	}
	if e.Name == "extractBits" || e.Name == "insertBits" {
		return call(em.bitField(e), em.exprs(e.Args)...)
	}
	return call(e.Name, em.exprs(e.Args)...)
}

// bitField returns the function for extractBits or insertBits. WGSL cuts a
// field off at the end of the word, which wgpu leaves undone.
func (em *emitter) bitField(e *ir.Builtin) string {
	operands := len(e.Args) - 2
	if lower.IsConstant(e.Args[operands]) && lower.IsConstant(e.Args[operands+1]) {
		return e.Name
	}
	t := em.typeName(e.T)
	params, args := "word: "+t, "word"
	if operands == 2 {
		params, args = params+", field: "+t, "word, field"
	}
	return em.need(e.Name+" "+t, e.Name+"_"+t, `fn %s(%s, offset: u32, count: u32) -> %s {
    let start = min(offset, 32u);
    return %s(%s, start, min(count, 32u - start));
}
`, params, t, e.Name, args)
}

func call(function string, args ...code) code {
	args = slices.Clone(args)
	closes := false
	for i, arg := range slices.Backward(args) {
		// In f(a < b, c > d), WGSL would take a<b, c> for a template.
		if closes && slices.Contains([]string{"<", "&&", "||"}, arg.Op) {
			args[i] = arg.Parenthesized()
		}
		closes = closes || strings.Contains(arg.Text, " >")
	}
	return printer.Call(function, args...)
}

// typeName spells a type, with WGSL's short names for vectors.
func (em *emitter) typeName(t ir.Type) string {
	switch t := t.(type) {
	case ir.Vector:
		if t.Elem != ir.Bool {
			return fmt.Sprintf("vec%d%c", t.Len, t.Elem.String()[0])
		}
	case ir.Array:
		return fmt.Sprintf("array<%s, %d>", em.typeName(t.Elem), t.Len)
	case ir.Pointer:
		return fmt.Sprintf("ptr<%s, %s>", t.Space, em.typeName(t.Elem))
	case *ir.Struct:
		return em.names.Of(t)
	}
	return t.String()
}
