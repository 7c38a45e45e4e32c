// Package lower rewrites a kernel's IR into what a target can express.
package lower

import "github.com/weft/weft/internal/shader/ir"

// MapOperands returns a copy of e with each direct operand replaced by its
// image under f, which is called in the order of evaluation.
func MapOperands(e ir.Expr, f func(ir.Expr) ir.Expr) ir.Expr {
	return rebuild(e, ir.Typed{T: e.Type()}, f)
}

// rebuild is MapOperands with a new type for the expressions that state theirs.
func rebuild(e ir.Expr, t ir.Typed, f func(ir.Expr) ir.Expr) ir.Expr {
	switch e := e.(type) {
	case *ir.Literal:
		return &ir.Literal{Typed: t, Bits: e.Bits}
	case *ir.Construct:
		return &ir.Construct{Typed: t, Args: mapList(e.Args, f)}
	case *ir.Load:
		return &ir.Load{Place: f(e.Place)}
	case *ir.Index:
		return &ir.Index{Typed: t, Base: f(e.Base), Index: f(e.Index)}
	case *ir.Member:
		return &ir.Member{Typed: t, Base: f(e.Base), Field: e.Field}
	case *ir.Swizzle:
		return &ir.Swizzle{Typed: t, Base: f(e.Base), Components: e.Components}
	case *ir.AddressOf:
		return &ir.AddressOf{Typed: t, Place: f(e.Place)}
	case *ir.Deref:
		return &ir.Deref{Typed: t, Pointer: f(e.Pointer)}
	case *ir.Unary:
		return &ir.Unary{Typed: t, Op: e.Op, Operand: f(e.Operand)}
	case *ir.Binary:
		return &ir.Binary{Typed: t, Op: e.Op, Left: f(e.Left), Right: f(e.Right)}
	case *ir.Convert:
		return &ir.Convert{Typed: t, Operand: f(e.Operand)}
	case *ir.Bitcast:
		return &ir.Bitcast{Typed: t, Operand: f(e.Operand)}
	case *ir.Call:
		return &ir.Call{Function: e.Function, Args: mapList(e.Args, f)}
	case *ir.Builtin:
		return &ir.Builtin{Typed: t, Pos: e.Pos, Name: e.Name, Args: mapList(e.Args, f)}
	}
	return e
}

func mapList[From, To any](list []From, f func(From) To) []To {
	var mapped []To
	for _, item := range list {
		mapped = append(mapped, f(item))
	}
	return mapped
}
