package check

import "github.com/weft/weft/internal/shader/ir"

// walkExpr visits e, which may be nil, and everything in it.
func walkExpr(e ir.Expr, visit func(ir.Expr)) {
	if e == nil {
		return
	}
	visit(e)
	switch e := e.(type) {
	case *ir.Construct:
		walkExprs(visit, e.Args...)
	case *ir.Call:
		walkExprs(visit, e.Args...)
	case *ir.Builtin:
		walkExprs(visit, e.Args...)
	case *ir.Index:
		walkExprs(visit, e.Base, e.Index)
	case *ir.Binary:
		walkExprs(visit, e.Left, e.Right)
	case *ir.Load:
		walkExpr(e.Place, visit)
	case *ir.Member:
		walkExpr(e.Base, visit)
	case *ir.Swizzle:
		walkExpr(e.Base, visit)
	case *ir.AddressOf:
		walkExpr(e.Place, visit)
	case *ir.Deref:
		walkExpr(e.Pointer, visit)
	case *ir.Unary:
		walkExpr(e.Operand, visit)
	case *ir.Convert:
		walkExpr(e.Operand, visit)
	case *ir.Bitcast:
		walkExpr(e.Operand, visit)
	}
}

func walkExprs(visit func(ir.Expr), list ...ir.Expr) {
	for _, e := range list {
		walkExpr(e, visit)
	}
}

// walker visits statements, and the statements and expressions in them.
type walker struct {
	stmt func(ir.Stmt)
	expr func(ir.Expr)
}

func (w walker) walk(list ...ir.Stmt) {
	for _, s := range list {
		w.stmt(s)
		switch s := s.(type) {
		case *ir.Let:
			walkExpr(s.Init, w.expr)
		case *ir.Var:
			walkExpr(s.Init, w.expr)
		case *ir.Assign:
			walkExprs(w.expr, s.Place, s.Value)
		case *ir.Eval:
			walkExpr(s.Expr, w.expr)
		case *ir.Return:
			walkExpr(s.Value, w.expr)
		case *ir.Block:
			w.walk(s.Body...)
		case *ir.If:
			walkExpr(s.Cond, w.expr)
			w.walk(s.Then...)
			w.walk(s.Else...)
		case *ir.Loop:
			w.walk(listOf(s.Init)...)
			walkExpr(s.Cond, w.expr)
			w.walk(s.Body...)
			w.walk(s.Continuing...)
			walkExpr(s.BreakIf, w.expr)
		case *ir.Switch:
			walkExpr(s.Selector, w.expr)
			for _, arm := range s.Cases {
				w.walk(arm.Body...)
			}
		}
	}
}
