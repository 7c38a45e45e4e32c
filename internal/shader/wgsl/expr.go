package wgsl

import (
	"math"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/shader/ir"
)

func (em *emitter) expr(expr ir.Expr) code {
	switch e := expr.(type) {
	case *ir.Literal:
		return literal(e.T, e.Bits)
	case *ir.Construct:
		return em.construct(e)
	case *ir.Use:
		return primary("%s", em.names.of(e.Value))
	case *ir.Ref:
		if em.params[e.Variable] != nil {
			return em.param(e.Variable)
		}
		return primary("%s", em.names.of(e.Variable))
	case *ir.Load:
		return em.expr(e.Place)
	case *ir.Index:
		return em.index(e)
	case *ir.Member:
		return primary("%s.%s", em.expr(e.Base).tight(), fieldNames(e.Base.Type().(*ir.Struct))[e.Field])
	case *ir.Swizzle:
		picks := make([]byte, len(e.Components))
		for i, component := range e.Components {
			picks[i] = componentNames[component]
		}
		return primary("%s.%s", em.expr(e.Base).tight(), picks)
	case *ir.AddressOf:
		if deref, ok := e.Place.(*ir.Deref); ok {
			return em.expr(deref.Pointer)
		}
		return unary("&", em.expr(e.Place))
	case *ir.Deref:
		return unary("*", em.expr(e.Pointer))
	case *ir.Unary:
		return unary(e.Op, em.expr(e.Operand))
	case *ir.Binary:
		return em.binary(e)
	case *ir.Convert:
		return call(em.typeName(e.T), em.expr(e.Operand))
	case *ir.Bitcast:
		return call("bitcast<"+em.typeName(e.T)+">", em.expr(e.Operand))
	case *ir.Call:
		return call(em.names.of(e.Function), em.exprs(e.Args)...)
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
	case t == ir.U32 && bits >= 1<<20:
		return hexadecimal(bits)
	case t == ir.U32:
		return primary("%du", bits)
	case t == ir.I32 && int32(bits) == math.MinInt32:
		text = "i32(-2147483648)"
	case t == ir.I32:
		text = strconv.Itoa(int(int32(bits))) + "i"
	default:
		text = decimal(math.Float32frombits(bits)) + "f"
	}
	if strings.HasPrefix(text, "-") {
		return code{text: text, op: prefix}
	}
	return code{text: text}
}

func decimal(x float32) string {
	precision := 32
	if max(x, -x) == math.MaxFloat32 {
		precision = 64 // its shortest form is a little larger, and so out of range
	}
	text := strconv.FormatFloat(float64(x), 'g', -1, precision)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

func hexadecimal(bits uint32) code { return primary("%#xu", bits) }

func isZero(e ir.Expr) bool {
	known, ok := e.(*ir.Literal)
	return ok && known.Bits == 0
}

func isConstant(e ir.Expr) bool {
	return !ir.Contains(e, func(node any) bool {
		switch node.(type) {
		case *ir.Literal, *ir.Construct:
			return false
		}
		return true
	})
}

func (em *emitter) construct(e *ir.Construct) code {
	if _, isScalar := e.T.(ir.Scalar); isScalar && len(e.Args) == 0 {
		return literal(e.T, 0)
	}
	value := call(em.typeName(e.T), em.exprs(e.Args)...)
	if em.inVar[e] {
		return primary("%s", em.need(value.text, "table", "var<private> %s: %s = %s;\n", em.typeName(e.T), value))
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
		return primary("%s[%s]", em.expr(e.Base).tight(), em.expr(e.Index))
	case !isVector:
		return primary("%s[%d]", em.expr(e.Base).tight(), known.Bits)
	}
	base := e.Base
	if load, ok := base.(*ir.Load); ok {
		base = load.Place
	}
	if ref, ok := base.(*ir.Ref); ok && em.params[ref.Variable] != nil {
		return primary("%s", em.params[ref.Variable][known.Bits])
	}
	return primary("%s.%c", em.expr(base).tight(), componentNames[known.Bits])
}

func (em *emitter) binary(e *ir.Binary) code {
	left, right := e.Left, e.Right
	if needsOwnDivision(e.Op, right) {
		return call(em.division(e), em.expr(left), em.expr(right))
	}
	if strings.Contains("+-*/%", e.Op) {
		// Arithmetic takes a scalar beside a vector, as the source had it.
		if scalar := splatted(right); scalar != nil {
			right = scalar
		} else if scalar := splatted(left); scalar != nil {
			left = scalar
		}
	}
	return infix(em.operand(e.Op, left), e.Op, em.operand(e.Op, right))
}

// operand is expr, but spells masks in hexadecimal.
func (em *emitter) operand(op string, e ir.Expr) code {
	if known, ok := e.(*ir.Literal); ok && known.T == ir.U32 && known.Bits > 9 && strings.Contains("&|^", op) {
		return hexadecimal(known.Bits)
	}
	return em.expr(e)
}

// splatted returns the scalar that e fills a vector with, or nil.
func splatted(e ir.Expr) ir.Expr {
	if construct, ok := e.(*ir.Construct); ok && len(construct.Args) == 1 {
		if _, isScalar := construct.Args[0].Type().(ir.Scalar); isScalar {
			return construct.Args[0]
		}
	}
	return nil
}

func (em *emitter) builtin(e *ir.Builtin) code {
	if isAtomic(e) {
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
	if isConstant(e.Args[operands]) && isConstant(e.Args[operands+1]) {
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

func isAtomic(e *ir.Builtin) bool { return strings.HasPrefix(e.Name, "atomic") }
