package msl

import (
	"slices"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/lower"
)

func (em *emitter) loop(s *ir.Loop) {
	defer em.breakSets("")()
	switch {
	case lower.FitsFor(s) && !is[*ir.Let](s.Init):
		em.forLoop(s)
	case s.Init != nil:
		rest := *s
		rest.Init = nil
		em.stmt(&ir.Block{Body: []ir.Stmt{s.Init, &rest}})
	default:
		em.generalLoop(s)
	}
}

// breakSets makes a break set a flag, or none, and returns the function that undoes this.
func (em *emitter) breakSets(flag string) (restore func()) {
	outer := em.leaving
	em.leaving = flag
	return func() { em.leaving = outer }
}

func (em *emitter) forLoop(s *ir.Loop) {
	defer em.names.Enter()()
	init, cond, step := em.simple(s.Init), "true", ""
	if s.Cond != nil {
		cond = em.expr(s.Cond).Text
	}
	if counter := boundedCounter(s); counter != nil {
		step = " " + em.names.Of(counter) + "++"
	} else if len(s.Continuing) > 0 {
		step = " " + em.simple(s.Continuing[0])
	}
	if init == "" && step == "" {
		em.Line("while (%s) {", cond)
	} else {
		em.Line("for (%s; %s;%s) {", init, cond, step)
	}
	em.scope(s.Body)
	em.Line("}")
}

// boundedCounter returns the i of `i < n; i++` if nothing else changes it, so that it cannot overflow.
func boundedCounter(s *ir.Loop) *ir.Variable {
	cond, _ := s.Cond.(*ir.Binary)
	if cond == nil || cond.Op != "<" || len(s.Continuing) == 0 {
		return nil
	}
	step := s.Continuing[0].(*ir.Assign)
	counter, _ := step.Place.(*ir.Ref)
	tested, _ := cond.Left.(*ir.Load)
	if counter == nil || tested == nil || counter.Variable.Space != ir.FunctionSpace || counter.Type() != ir.I32 {
		return nil
	}
	isCounter := func(place ir.Expr) bool {
		ref, ok := place.(*ir.Ref)
		return ok && ref.Variable == counter.Variable
	}
	changes := func(node any) bool {
		assign, isAssign := node.(*ir.Assign)
		address, isAddress := node.(*ir.AddressOf)
		return isAssign && isCounter(assign.Place) || isAddress && isCounter(address.Place)
	}
	if step.Op != "+" || !always(step.Value, isOne) || !isCounter(tested.Place) || ir.Contains(s.Body, changes) || ir.Contains(cond, changes) {
		return nil
	}
	return counter.Variable
}

// generalLoop writes the continuing part after the body. MSL has no goto, so what
// a continue skips is a loop that runs once. WGSL keeps the declarations that
// the continuing part uses ahead of that.
func (em *emitter) generalLoop(s *ir.Loop) {
	em.Line("while (true) {")
	em.nested(func() {
		if s.Cond != nil {
			em.stmt(lower.BreakUnless(s.Cond))
		}
		if first := slices.IndexFunc(s.Body, continues); first >= 0 {
			em.stmts(s.Body[:first])
			em.skippable(s.Body[first:])
		} else {
			em.stmts(s.Body)
		}
		em.stmts(s.Continuing)
		if s.BreakIf != nil {
			em.stmt(&ir.If{Cond: s.BreakIf, Then: []ir.Stmt{&ir.Break{}}})
		}
	})
	em.Line("}")
}

func (em *emitter) skippable(body []ir.Stmt) {
	flag := ""
	if slices.ContainsFunc(body, breaks) {
		flag = em.names.Declare(&flag, "leaving")
		em.Line("bool %s = false;", flag)
	}
	restore := em.breakSets(flag)
	em.Line("do {")
	em.scope(body)
	em.Line("} while (false);")
	restore()
	if flag != "" {
		em.Line("if (%s) {", flag)
		em.Line("    break;")
		em.Line("}")
	}
}

// continues reports whether stmt can continue the loop around it.
func continues(stmt ir.Stmt) bool {
	if s, ok := stmt.(*ir.Switch); ok {
		return slices.ContainsFunc(s.Cases, func(c ir.Case) bool { return slices.ContainsFunc(c.Body, continues) })
	}
	return is[*ir.Continue](stmt) || slices.ContainsFunc(branches(stmt), continues)
}

// breaks reports whether stmt can break out of the loop around it.
func breaks(stmt ir.Stmt) bool {
	return is[*ir.Break](stmt) || slices.ContainsFunc(branches(stmt), breaks)
}

// branches returns the statements directly within a block or an if.
func branches(stmt ir.Stmt) []ir.Stmt {
	switch s := stmt.(type) {
	case *ir.Block:
		return s.Body
	case *ir.If:
		return slices.Concat(s.Then, s.Else)
	}
	return nil
}
