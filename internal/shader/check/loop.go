package check

import (
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/syntax"
)

func (c *checker) forStatement(s *syntax.For) (ir.Stmt, exits) {
	defer c.body.closeScope(c.body.openScope())
	loop := &ir.Loop{}
	if s.Init != nil {
		loop.Init, _ = c.statement(s.Init)
	}
	if s.Cond != nil {
		cond := c.condition(s.Cond)
		if cond.isConstant() && !cond.value.isTrue() {
			return &ir.Block{Body: listOf(loop.Init)}, goesOn
		}
		loop.Cond = cond.expr
	}

	defer c.body.restoreJumps(c.body.jumps)
	c.body.jumps.noBreak, c.body.jumps.noContinue = "", ""
	var ways exits
	loop.Body, ways = c.block(s.Body)
	if s.Update != nil && ways.has(goesOn|continues) {
		update, _ := c.statement(s.Update)
		loop.Continuing = listOf(update)
	}
	return loop, loopExits(s, loop, ways)
}

func listOf(s ir.Stmt) []ir.Stmt {
	if s == nil {
		return nil
	}
	return []ir.Stmt{s}
}

func (c *checker) loopStatement(s *syntax.Loop) (ir.Stmt, exits) {
	defer c.body.closeScope(c.body.openScope())
	defer c.body.restoreJumps(c.body.jumps)
	c.body.jumps.noBreak, c.body.jumps.noContinue = "", ""
	loop := &ir.Loop{}
	var ways exits
	loop.Body, ways = c.statements(s.Body)
	if s.Continuing != nil && ways.has(goesOn|continues) {
		c.continuing(s, loop)
	}
	return loop, loopExits(s, loop, ways)
}

func (c *checker) continuing(s *syntax.Loop, loop *ir.Loop) {
	for _, l := range c.body.locals[c.body.start:] {
		l.unreliable = l.afterContinue
	}
	defer c.body.closeScope(c.body.openScope())
	c.body.jumps = jumps{
		noBreak:    "a continuing block is left with break if",
		noContinue: "a continuing block cannot continue",
		noReturn:   "a continuing block cannot return",
	}
	loop.Continuing, _ = c.statements(s.Continuing)
	if s.BreakIf == nil {
		return
	}
	if cond := c.condition(s.BreakIf); !cond.isConstant() || cond.value.isTrue() {
		loop.BreakIf = c.emit(cond)
	}
}

// loopExits returns the ways out of a loop, given those out of its body.
func loopExits(s syntax.Stmt, loop *ir.Loop, body exits) exits {
	ways := body & returns
	if loop.Cond != nil || loop.BreakIf != nil || body.has(breaks) {
		ways |= goesOn
	}
	if ways == 0 {
		panic(failure(s.Pos(), "this loop never ends"))
	}
	return ways
}

// unroll repeats the body of a loop, with its counter a constant in each copy.
func (c *checker) unroll(s *syntax.For) (ir.Stmt, exits) {
	decl, update := unrolledHeader(s)
	if c.unrolling == nil {
		c.unrolling = s
		defer func() { c.unrolling = nil }()
	}
	defer c.body.closeScope(c.body.openScope())
	defer c.body.restoreJumps(c.body.jumps)
	c.body.jumps.noBreak = "cannot break out of an unrolled loop"
	c.body.jumps.noContinue = "cannot continue an unrolled loop"

	t, init := c.initializer(decl)
	start := operand{pos: decl.Pos(), typ: t}
	if init != nil {
		start = requireConstant(*init, "the start of an unrolled loop")
	}
	if lengthOf(t) == 0 {
		panic(failure(decl.Pos(), "the counter of an unrolled loop is a scalar or a vector, not %s", t))
	}
	counter := c.body.declare(decl.Ident, start).operand

	copies := &ir.Block{}
	all := goesOn
	for all.has(goesOn) && requireConstant(c.condition(s.Cond), "the condition of an unrolled loop").value.isTrue() {
		if len(copies.Body) == maxIterations {
			panic(failure(s.Pos(), "an unrolled loop has at most %d iterations", maxIterations))
		}
		list, ways := c.block(s.Body)
		copies.Body = append(copies.Body, &ir.Block{Body: list})
		all = all&^goesOn | ways

		next := requireConstant(c.assignedValue(update, *counter), "the step of an unrolled loop")
		if update.Op != "" {
			next = c.apply(update.Pos(), update.Op, *counter, next)
		}
		*counter = c.convert(next, t)
	}
	return copies, all
}

func unrolledHeader(s *syntax.For) (*syntax.Value, *syntax.Assign) {
	decl, _ := s.Init.(*syntax.Value)
	update, _ := s.Update.(*syntax.Assign)
	declaresVar := decl != nil && decl.Keyword == "var" && decl.Qualifiers == nil
	if !declaresVar || s.Cond == nil || update == nil || enumerant(update.Target) != decl.Name {
		panic(failure(s.Pos(), "an unrolled loop declares a var, tests a condition and updates that var"))
	}
	return decl, update
}
