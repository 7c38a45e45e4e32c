package lower

import "github.com/weft/weft/internal/shader/ir"

// Sequencer breaks into several statements, in WGSL's order of evaluation, what a
// target would get wrong as one. It also drops what follows a block that ends in
// a jump. All else is left as it is.
type Sequencer struct {
	// Splits reports whether the operands of an expression must be evaluated by statements of their own.
	Splits func(node any) bool
	// Expands reports whether an assignment must evaluate its place first, and spell out its operator.
	Expands func(*ir.Assign) bool
	// Call, if set, is given each call that was split, and returns what stands for its result. It may use Add and Let.
	Call func(*ir.Call) ir.Expr

	out []ir.Stmt // the list being built
}

// Function returns the body of f. If f has a result, the body plainly ends in a return.
func (s *Sequencer) Function(f *ir.Function) []ir.Stmt {
	body := s.body(f.Body)
	if f.Result != nil && !endsInReturn(body) {
		// Every path has returned by now, but not every compiler sees that of a loop.
		body = append(body, &ir.Return{Value: &ir.Construct{Typed: ir.Typed{T: f.Result}}})
	}
	return body
}

// Add puts a statement before the one being broken up.
func (s *Sequencer) Add(stmt ir.Stmt) { s.out = append(s.out, stmt) }

// Let adds a statement that evaluates init, and returns its value.
func (s *Sequencer) Let(name string, init ir.Expr) ir.Expr {
	if _, isNamed := init.(*ir.Use); isNamed {
		return init
	}
	value := &ir.Value{Name: name, Type: init.Type()}
	s.Add(&ir.Let{Value: value, Init: init})
	return &ir.Use{Value: value}
}

// needsSteps reports whether e has a part that must become a statement.
func (s *Sequencer) needsSteps(e ir.Expr) bool { return ir.Contains(e, s.Splits) }

// collect returns the statements that build adds.
func (s *Sequencer) collect(build func()) []ir.Stmt {
	outer := s.out
	s.out = nil
	build()
	built := s.out
	s.out = outer
	return built
}

func (s *Sequencer) body(body []ir.Stmt) []ir.Stmt {
	return s.collect(func() {
		for _, stmt := range body {
			if EndsInJump(s.out) {
				break
			}
			s.stmt(stmt)
		}
	})
}

func (s *Sequencer) stmt(stmt ir.Stmt) {
	switch n := stmt.(type) {
	case nil:
	case *ir.Let:
		s.Add(&ir.Let{Value: n.Value, Init: s.expr(n.Init)})
	case *ir.Var:
		s.Add(&ir.Var{Variable: n.Variable, Init: s.expr(n.Init)})
	case *ir.Assign:
		s.assign(n)
	case *ir.Eval:
		if rest := s.expr(n.Expr); rest != nil {
			s.Add(&ir.Eval{Expr: rest})
		}
	case *ir.Block:
		s.Add(&ir.Block{Body: s.body(n.Body)})
	case *ir.If:
		s.Add(&ir.If{Cond: s.expr(n.Cond), Then: s.body(n.Then), Else: s.body(n.Else)})
	case *ir.Loop:
		s.loop(n)
	case *ir.Switch:
		selection := &ir.Switch{Selector: s.expr(n.Selector)}
		for _, c := range n.Cases {
			c.Body = s.body(c.Body)
			selection.Cases = append(selection.Cases, c)
		}
		s.Add(selection)
	case *ir.Return:
		s.Add(&ir.Return{Value: s.expr(n.Value)})
	default:
		s.Add(stmt)
	}
}

func (s *Sequencer) assign(n *ir.Assign) {
	if !s.Expands(n) && !s.needsSteps(n.Place) && !s.needsSteps(n.Value) {
		s.Add(n)
		return
	}
	place, value := s.settle(n.Place), n.Value
	if n.Op != "" {
		value = &ir.Binary{Typed: ir.Typed{T: place.Type()}, Op: n.Op, Left: &ir.Load{Place: place}, Right: value}
	}
	s.Add(&ir.Assign{Place: place, Value: s.expr(value)})
}

func (s *Sequencer) loop(n *ir.Loop) {
	loop := &ir.Loop{Cond: n.Cond}
	init := s.collect(func() { s.stmt(n.Init) })
	body := n.Body
	if s.needsSteps(n.Cond) {
		loop.Cond, body = nil, append([]ir.Stmt{BreakUnless(n.Cond)}, body...)
	}
	loop.Body = s.body(body)
	loop.Continuing = append(s.body(n.Continuing), s.collect(func() { loop.BreakIf = s.expr(n.BreakIf) })...)

	if len(init) == 1 {
		loop.Init, init = init[0], nil
	}
	if len(init) > 0 {
		s.Add(&ir.Block{Body: append(init, loop)})
	} else {
		s.Add(loop)
	}
}

// expr adds the statements that e needs, and returns what is left of it.
func (s *Sequencer) expr(e ir.Expr) ir.Expr {
	if !s.needsSteps(e) {
		return e
	}
	switch n := e.(type) {
	case *ir.Binary:
		if IsLogical(n) {
			return s.shortCircuit(n)
		}
	case *ir.Call:
		if s.Call != nil {
			return s.Call(MapOperands(n, s.settle).(*ir.Call))
		}
	}
	return MapOperands(e, s.settle)
}

// settle evaluates a value, or the indices of a place, in statements of their own.
func (s *Sequencer) settle(e ir.Expr) ir.Expr {
	switch e.(type) {
	case *ir.Literal, *ir.Use:
		return e
	case *ir.AddressOf:
		return MapOperands(e, s.settle)
	}
	if ir.IsPlace(e) {
		return MapOperands(e, s.settle)
	}
	return s.Let("operand", s.expr(e))
}

func (s *Sequencer) shortCircuit(e *ir.Binary) ir.Expr {
	result := &ir.Ref{Variable: &ir.Variable{Name: "holds", Type: ir.Bool}}
	s.Add(&ir.Var{Variable: result.Variable, Init: s.expr(e.Left)})
	var undecided ir.Expr = &ir.Load{Place: result}
	if e.Op == "||" {
		undecided = not(undecided)
	}
	s.Add(&ir.If{Cond: undecided, Then: s.body([]ir.Stmt{&ir.Assign{Place: result, Value: e.Right}})})
	return &ir.Load{Place: result}
}
