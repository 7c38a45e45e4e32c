package wgsl

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/lower"
	"github.com/weft/weft/internal/shader/printer"
)

// scope writes the inside of a pair of braces.
func (em *emitter) scope(body []ir.Stmt) {
	em.nested(func() { em.stmts(body) })
}

func (em *emitter) nested(write func()) {
	defer em.names.Enter()()
	em.Indented(write)
}

func (em *emitter) stmts(body []ir.Stmt) {
	for _, stmt := range body {
		em.stmt(stmt)
	}
}

func (em *emitter) stmt(stmt ir.Stmt) {
	switch s := stmt.(type) {
	case *ir.Block:
		if !slices.ContainsFunc(s.Body, lower.IsDeclaration) {
			em.stmts(s.Body)
			return
		}
		em.Line("{")
		em.scope(s.Body)
		em.Line("}")
	case *ir.If:
		em.branch("if", s)
	case *ir.Loop:
		em.loop(s)
	case *ir.Switch:
		em.selection(s)
	case *ir.Break:
		em.Line("break;")
	case *ir.Continue:
		em.Line("continue;")
	case *ir.Return:
		if s.Value == nil {
			em.Line("return;")
		} else {
			em.Line("return %s;", em.expr(s.Value))
		}
	default:
		em.Line("%s;", em.simple(stmt))
	}
}

// simple returns a declaration, an assignment or a call, without its semicolon.
func (em *emitter) simple(stmt ir.Stmt) string {
	switch s := stmt.(type) {
	case *ir.Let:
		keyword, init := "let", em.expr(s.Init)
		if em.inVar[s.Value] {
			keyword = "var"
		}
		return fmt.Sprintf("%s %s = %s", keyword, em.names.Declare(s.Value, s.Value.Name), init)
	case *ir.Var:
		return em.variable(s)
	case *ir.Assign:
		return em.assignment(s)
	case *ir.Eval:
		if _, isCall := s.Expr.(*ir.Call); isCall || s.Expr.Type() == nil {
			return em.expr(s.Expr).Text
		}
		return "_ = " + em.expr(s.Expr).Text
	}
	return ""
}

func (em *emitter) variable(s *ir.Var) string {
	v, init := s.Variable, s.Init
	if init == nil && em.loops == 0 {
		return fmt.Sprintf("var %s: %s", em.names.Declare(v, v.Name), em.typeName(v.Type))
	}
	if init == nil {
		// wgpu would zero the variable only once, and not on each iteration.
		init = &ir.Construct{Typed: ir.Typed{T: v.Type}}
	}
	value := em.expr(init)
	return fmt.Sprintf("var %s = %s", em.names.Declare(v, v.Name), value)
}

func (em *emitter) assignment(s *ir.Assign) string {
	if store, ok := em.recastStore(s.Place, s.Value); ok {
		return store.Text
	}
	place := em.expr(s.Place)
	if step, ok := s.Value.(*ir.Literal); ok && step.Bits == 1 && step.T != ir.F32 && (s.Op == "+" || s.Op == "-") {
		return place.Tight().Text + s.Op + s.Op
	}
	return fmt.Sprintf("%s %s= %s", place, s.Op, em.expr(s.Value))
}

func (em *emitter) branch(opening string, s *ir.If) {
	em.Line("%s %s {", opening, em.expr(s.Cond))
	em.scope(s.Then)
	if len(s.Else) == 1 {
		if next, ok := s.Else[0].(*ir.If); ok {
			em.branch("} else if", next)
			return
		}
	}
	if len(s.Else) > 0 {
		em.Line("} else {")
		em.scope(s.Else)
	}
	em.Line("}")
}

func (em *emitter) selection(s *ir.Switch) {
	em.Line("switch %s {", em.expr(s.Selector))
	for _, c := range s.Cases {
		em.Indented(func() { em.arm(c) })
	}
	em.Line("}")
}

func (em *emitter) arm(c ir.Case) {
	values := printer.List(c.Values, func(value *ir.Literal) string { return em.expr(value).Text })
	switch {
	case !c.Default:
		em.Line("case %s: {", values)
	case values != "":
		em.Line("case %s, default: {", values)
	default:
		em.Line("default: {")
	}
	em.scope(c.Body)
	em.Line("}")
}

func (em *emitter) loop(s *ir.Loop) {
	if !lower.FitsFor(s) {
		em.generalLoop(s)
		return
	}
	defer em.names.Enter()()
	switch {
	case s.Init != nil || len(s.Continuing) > 0:
		init, cond, step := em.simple(s.Init), "", ""
		if s.Cond != nil {
			cond = " " + em.expr(s.Cond).Text
		}
		if len(s.Continuing) > 0 {
			step = " " + em.simple(s.Continuing[0])
		}
		em.Line("for (%s;%s;%s) {", init, cond, step)
	case s.Cond != nil:
		em.Line("while %s {", em.expr(s.Cond))
	default:
		em.Line("loop {")
	}
	em.loops++
	em.scope(s.Body)
	em.loops--
	em.Line("}")
}

func (em *emitter) generalLoop(s *ir.Loop) {
	if s.Init != nil {
		rest := *s
		rest.Init = nil
		em.stmt(&ir.Block{Body: []ir.Stmt{s.Init, &rest}})
		return
	}
	em.Line("loop {")
	em.loops++
	em.nested(func() {
		if s.Cond != nil {
			em.stmt(lower.BreakUnless(s.Cond))
		}
		em.stmts(s.Body)
		em.Line("continuing {")
		em.nested(func() {
			em.stmts(s.Continuing)
			if s.BreakIf != nil {
				em.Line("break if %s;", em.expr(s.BreakIf))
			}
		})
		em.Line("}")
	})
	em.loops--
	em.Line("}")
}
