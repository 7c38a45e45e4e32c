package wgsl

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/shader/ir"
)

// scope writes the inside of a pair of braces.
func (em *emitter) scope(body []ir.Stmt) {
	em.nested(func() { em.stmts(body) })
}

func (em *emitter) nested(write func()) {
	defer em.names.enter()()
	em.indent++
	write()
	em.indent--
}

func (em *emitter) stmts(body []ir.Stmt) {
	for _, stmt := range body {
		em.stmt(stmt)
	}
}

func (em *emitter) stmt(stmt ir.Stmt) {
	switch s := stmt.(type) {
	case *ir.Block:
		if !slices.ContainsFunc(s.Body, isDeclaration) {
			em.stmts(s.Body)
			return
		}
		em.line("{")
		em.scope(s.Body)
		em.line("}")
	case *ir.If:
		em.branch("if", s)
	case *ir.Loop:
		em.loop(s)
	case *ir.Switch:
		em.selection(s)
	case *ir.Break:
		em.line("break;")
	case *ir.Continue:
		em.line("continue;")
	case *ir.Return:
		if s.Value == nil {
			em.line("return;")
		} else {
			em.line("return %s;", em.expr(s.Value))
		}
	default:
		em.line("%s;", em.simple(stmt))
	}
}

func isDeclaration(stmt ir.Stmt) bool {
	switch stmt.(type) {
	case *ir.Let, *ir.Var:
		return true
	}
	return false
}

// simple returns a declaration, an assignment or a call, without its semicolon.
func (em *emitter) simple(stmt ir.Stmt) string {
	switch s := stmt.(type) {
	case *ir.Let:
		keyword, init := "let", em.expr(s.Init)
		if em.inVar[s.Value] {
			keyword = "var"
		}
		return fmt.Sprintf("%s %s = %s", keyword, em.names.declare(s.Value, s.Value.Name), init)
	case *ir.Var:
		return em.variable(s)
	case *ir.Assign:
		return em.assignment(s)
	case *ir.Eval:
		if _, isCall := s.Expr.(*ir.Call); isCall || s.Expr.Type() == nil {
			return em.expr(s.Expr).text
		}
		return "_ = " + em.expr(s.Expr).text
	}
	return ""
}

func (em *emitter) variable(s *ir.Var) string {
	v, init := s.Variable, s.Init
	if init == nil && em.loops == 0 {
		return fmt.Sprintf("var %s: %s", em.names.declare(v, v.Name), em.typeName(v.Type))
	}
	if init == nil {
		// wgpu would zero the variable only once, and not on each iteration.
		init = &ir.Construct{Typed: ir.Typed{T: v.Type}}
	}
	value := em.expr(init)
	return fmt.Sprintf("var %s = %s", em.names.declare(v, v.Name), value)
}

func (em *emitter) assignment(s *ir.Assign) string {
	if store, ok := em.recastStore(s.Place, s.Value); ok {
		return store.text
	}
	place := em.expr(s.Place)
	if step, ok := s.Value.(*ir.Literal); ok && step.Bits == 1 && step.T != ir.F32 && (s.Op == "+" || s.Op == "-") {
		return place.tight().text + s.Op + s.Op
	}
	return fmt.Sprintf("%s %s= %s", place, s.Op, em.expr(s.Value))
}

func (em *emitter) branch(opening string, s *ir.If) {
	em.line("%s %s {", opening, em.expr(s.Cond))
	em.scope(s.Then)
	if len(s.Else) == 1 {
		if next, ok := s.Else[0].(*ir.If); ok {
			em.branch("} else if", next)
			return
		}
	}
	if len(s.Else) > 0 {
		em.line("} else {")
		em.scope(s.Else)
	}
	em.line("}")
}

func (em *emitter) selection(s *ir.Switch) {
	em.line("switch %s {", em.expr(s.Selector))
	em.indent++
	for _, c := range s.Cases {
		values := join(c.Values, func(value *ir.Literal) string { return em.expr(value).text })
		switch {
		case !c.Default:
			em.line("case %s: {", values)
		case values != "":
			em.line("case %s, default: {", values)
		default:
			em.line("default: {")
		}
		em.scope(c.Body)
		em.line("}")
	}
	em.indent--
	em.line("}")
}

func (em *emitter) loop(s *ir.Loop) {
	if !fitsFor(s) {
		em.generalLoop(s)
		return
	}
	defer em.names.enter()()
	switch {
	case s.Init != nil || len(s.Continuing) > 0:
		init, cond, step := em.simple(s.Init), "", ""
		if s.Cond != nil {
			cond = " " + em.expr(s.Cond).text
		}
		if len(s.Continuing) > 0 {
			step = " " + em.simple(s.Continuing[0])
		}
		em.line("for (%s;%s;%s) {", init, cond, step)
	case s.Cond != nil:
		em.line("while %s {", em.expr(s.Cond))
	default:
		em.line("loop {")
	}
	em.loops++
	em.scope(s.Body)
	em.loops--
	em.line("}")
}

// fitsFor reports whether the parts of a loop can stand in the head of a for statement.
func fitsFor(s *ir.Loop) bool {
	_, initAssigns := s.Init.(*ir.Assign)
	if s.BreakIf != nil || len(s.Continuing) > 1 || (s.Init != nil && !initAssigns && !isDeclaration(s.Init)) {
		return false
	}
	if len(s.Continuing) == 0 {
		return true
	}
	step, ok := s.Continuing[0].(*ir.Assign)
	return ok && !slices.ContainsFunc(s.Body, func(declaration ir.Stmt) bool { return mentions(step, declaration) })
}

// mentions reports whether stmt uses what declaration declares, if anything.
func mentions(stmt, declaration ir.Stmt) bool {
	return ir.Contains(stmt, func(node any) bool {
		switch d := declaration.(type) {
		case *ir.Let:
			use, ok := node.(*ir.Use)
			return ok && use.Value == d.Value
		case *ir.Var:
			ref, ok := node.(*ir.Ref)
			return ok && ref.Variable == d.Variable
		}
		return false
	})
}

func (em *emitter) generalLoop(s *ir.Loop) {
	if s.Init != nil {
		rest := *s
		rest.Init = nil
		em.stmt(&ir.Block{Body: []ir.Stmt{s.Init, &rest}})
		return
	}
	em.line("loop {")
	em.loops++
	em.nested(func() {
		if s.Cond != nil {
			em.stmt(breakUnless(s.Cond))
		}
		em.stmts(s.Body)
		em.line("continuing {")
		em.nested(func() {
			em.stmts(s.Continuing)
			if s.BreakIf != nil {
				em.line("break if %s;", em.expr(s.BreakIf))
			}
		})
		em.line("}")
	})
	em.loops--
	em.line("}")
}

func breakUnless(cond ir.Expr) ir.Stmt {
	return &ir.If{Cond: not(cond), Then: []ir.Stmt{&ir.Break{}}}
}

func not(cond ir.Expr) ir.Expr { return &ir.Unary{Typed: ir.Typed{T: ir.Bool}, Op: "!", Operand: cond} }

// endsInReturn reports whether every branch of the last statement ends in a return.
func endsInReturn(body []ir.Stmt) bool {
	if len(body) == 0 {
		return false
	}
	switch last := body[len(body)-1].(type) {
	case *ir.Return:
		return true
	case *ir.Block:
		return endsInReturn(last.Body)
	case *ir.If:
		return endsInReturn(last.Then) && endsInReturn(last.Else)
	case *ir.Switch:
		return !slices.ContainsFunc(last.Cases, func(c ir.Case) bool { return !endsInReturn(c.Body) })
	}
	return false
}
