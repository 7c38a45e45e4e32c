package wgsl

import (
	"strings"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/lower"
)

// sequencer breaks into several statements what wgpu 0.19 refuses or gets wrong as one:
//
//   - It evaluates both sides of && and ||.
//   - It cannot pass a pointer to a part of a variable.
//   - It cannot index an array value at run time.
//   - In a compound assignment, it loads the place after evaluating the right side.
//
// It also spells out compound assignments to recast tensors, and drops what
// follows a block that ends in a jump. All else is left as it is.
type sequencer struct {
	effectful map[*ir.Function]bool
	recast    map[*ir.Variable]bool

	// privates are the new variables through which parts of private ones are passed.
	privates []*ir.Variable

	out []ir.Stmt // the list being built
}

func newSequencer(m *ir.Module, layout *Layout) *sequencer {
	s := &sequencer{effectful: map[*ir.Function]bool{}, recast: map[*ir.Variable]bool{}}
	for _, f := range m.Functions {
		s.effectful[f] = s.hasEffects(f.Body)
	}
	for _, storage := range layout.Storage {
		for _, tensor := range storage.tensors {
			s.recast[tensor] = elementOf(tensor) != storage.element()
		}
	}
	return s
}

// hasEffects reports whether it can matter that node is evaluated. A loop counts, as it may not end.
func (s *sequencer) hasEffects(node any) bool {
	return ir.Contains(node, func(node any) bool {
		switch n := node.(type) {
		case *ir.Call:
			return s.effectful[n.Function]
		case *ir.Builtin:
			return isAtomic(n) || strings.HasSuffix(n.Name, "Barrier")
		case *ir.Assign:
			ref, ok := ir.Root(n.Place).(*ir.Ref)
			return !ok || ref.Variable.Space != ir.FunctionSpace
		case *ir.Loop:
			return true
		}
		return false
	})
}

// needsSteps reports whether e has a part that must become a statement.
func (s *sequencer) needsSteps(e ir.Expr) bool {
	return ir.Contains(e, func(node any) bool {
		switch n := node.(type) {
		case *ir.Binary:
			return isLogical(n) && s.hasEffects(n.Right)
		case *ir.Call:
			return passesPart(n)
		}
		return indexesTemporary(node)
	})
}

func isLogical(e *ir.Binary) bool { return e.Op == "&&" || e.Op == "||" }

// part returns the place that arg points to, if that is only a part of a variable.
func part(arg ir.Expr) ir.Expr {
	if pointer, ok := arg.(*ir.AddressOf); ok && ir.Root(pointer.Place) != pointer.Place {
		return pointer.Place
	}
	return nil
}

func passesPart(call *ir.Call) bool {
	for _, arg := range call.Args {
		if part(arg) != nil {
			return true
		}
	}
	return false
}

// indexedValue returns the value in which node indexes an array at run time, or nil.
func indexedValue(node any) ir.Expr {
	index, ok := node.(*ir.Index)
	if !ok || ir.IsPlace(index) {
		return nil
	}
	_, isArray := index.Base.Type().(ir.Array)
	if _, isKnown := index.Index.(*ir.Literal); isKnown || !isArray {
		return nil
	}
	return ir.Root(index)
}

// indexesTemporary reports whether node indexes an array value that is neither named nor constant.
func indexesTemporary(node any) bool {
	value := indexedValue(node)
	_, isNamed := value.(*ir.Use)
	return value != nil && !isNamed && !isConstant(value)
}

func (s *sequencer) add(stmt ir.Stmt) { s.out = append(s.out, stmt) }

// collect returns the statements that build adds.
func (s *sequencer) collect(build func()) []ir.Stmt {
	outer := s.out
	s.out = nil
	build()
	built := s.out
	s.out = outer
	return built
}

func (s *sequencer) body(body []ir.Stmt) []ir.Stmt {
	return s.collect(func() {
		for _, stmt := range body {
			if endsInJump(s.out) {
				break
			}
			s.stmt(stmt)
		}
	})
}

func endsInJump(body []ir.Stmt) bool {
	if len(body) == 0 {
		return false
	}
	switch last := body[len(body)-1].(type) {
	case *ir.Return, *ir.Break, *ir.Continue:
		return true
	case *ir.Block:
		return endsInJump(last.Body)
	}
	return false
}

func (s *sequencer) stmt(stmt ir.Stmt) {
	switch n := stmt.(type) {
	case nil:
	case *ir.Let:
		s.add(&ir.Let{Value: n.Value, Init: s.expr(n.Init)})
	case *ir.Var:
		s.add(&ir.Var{Variable: n.Variable, Init: s.expr(n.Init)})
	case *ir.Assign:
		s.assign(n)
	case *ir.Eval:
		if rest := s.expr(n.Expr); rest != nil {
			s.add(&ir.Eval{Expr: rest})
		}
	case *ir.Block:
		s.add(&ir.Block{Body: s.body(n.Body)})
	case *ir.If:
		s.add(&ir.If{Cond: s.expr(n.Cond), Then: s.body(n.Then), Else: s.body(n.Else)})
	case *ir.Loop:
		s.loop(n)
	case *ir.Switch:
		selection := &ir.Switch{Selector: s.expr(n.Selector)}
		for _, c := range n.Cases {
			c.Body = s.body(c.Body)
			selection.Cases = append(selection.Cases, c)
		}
		s.add(selection)
	case *ir.Return:
		s.add(&ir.Return{Value: s.expr(n.Value)})
	default:
		s.add(stmt)
	}
}

func (s *sequencer) assign(n *ir.Assign) {
	ref, _ := ir.Root(n.Place).(*ir.Ref)
	recast := ref != nil && s.recast[ref.Variable]
	expand := n.Op != "" && (recast || s.hasEffects(n.Value) || needsOwnDivision(n.Op, n.Value))
	if !expand && !s.needsSteps(n.Place) && !s.needsSteps(n.Value) {
		s.add(n)
		return
	}
	place, value := s.settle(n.Place), n.Value
	if n.Op != "" {
		value = &ir.Binary{Typed: ir.Typed{T: place.Type()}, Op: n.Op, Left: &ir.Load{Place: place}, Right: value}
	}
	s.add(&ir.Assign{Place: place, Value: s.expr(value)})
}

func (s *sequencer) loop(n *ir.Loop) {
	loop := &ir.Loop{Cond: n.Cond}
	init := s.collect(func() { s.stmt(n.Init) })
	body := n.Body
	if s.needsSteps(n.Cond) {
		loop.Cond, body = nil, append([]ir.Stmt{breakUnless(n.Cond)}, body...)
	}
	loop.Body = s.body(body)
	loop.Continuing = append(s.body(n.Continuing), s.collect(func() { loop.BreakIf = s.expr(n.BreakIf) })...)

	if len(init) == 1 {
		loop.Init, init = init[0], nil
	}
	if len(init) > 0 {
		s.add(&ir.Block{Body: append(init, loop)})
	} else {
		s.add(loop)
	}
}

// expr adds the statements that e needs, and returns what is left of it.
func (s *sequencer) expr(e ir.Expr) ir.Expr {
	if !s.needsSteps(e) {
		return e
	}
	switch n := e.(type) {
	case *ir.Binary:
		if isLogical(n) {
			return s.shortCircuit(n)
		}
	case *ir.Call:
		if passesPart(n) {
			return s.callWithCopies(n)
		}
	}
	return lower.MapOperands(e, s.settle)
}

// settle evaluates a value, or the indices of a place, in statements of their own.
func (s *sequencer) settle(e ir.Expr) ir.Expr {
	switch e.(type) {
	case *ir.Literal, *ir.Use:
		return e
	case *ir.AddressOf:
		return lower.MapOperands(e, s.settle)
	}
	if ir.IsPlace(e) {
		return lower.MapOperands(e, s.settle)
	}
	return s.let("operand", s.expr(e))
}

func (s *sequencer) let(name string, init ir.Expr) ir.Expr {
	if _, isNamed := init.(*ir.Use); isNamed {
		return init
	}
	value := &ir.Value{Name: name, Type: init.Type()}
	s.add(&ir.Let{Value: value, Init: init})
	return &ir.Use{Value: value}
}

func (s *sequencer) shortCircuit(e *ir.Binary) ir.Expr {
	result := &ir.Ref{Variable: &ir.Variable{Name: "holds", Type: ir.Bool}}
	s.add(&ir.Var{Variable: result.Variable, Init: s.expr(e.Left)})
	var undecided ir.Expr = &ir.Load{Place: result}
	if e.Op == "||" {
		undecided = not(undecided)
	}
	s.add(&ir.If{Cond: undecided, Then: s.body([]ir.Stmt{&ir.Assign{Place: result, Value: e.Right}})})
	return &ir.Load{Place: result}
}

// callWithCopies passes a copy of each part and then copies it back. WGSL's
// rules on aliasing keep the callee from seeing the difference.
func (s *sequencer) callWithCopies(e *ir.Call) ir.Expr {
	call := lower.MapOperands(e, s.settle).(*ir.Call)
	var copiesBack []ir.Stmt
	for i, arg := range call.Args {
		place := part(arg)
		if place == nil {
			continue
		}
		space := arg.Type().(ir.Pointer).Space
		copied := &ir.Ref{Variable: &ir.Variable{Name: "part", Type: place.Type(), Space: space}}
		if space == ir.PrivateSpace {
			s.privates = append(s.privates, copied.Variable)
			s.add(&ir.Assign{Place: copied, Value: &ir.Load{Place: place}})
		} else {
			s.add(&ir.Var{Variable: copied.Variable, Init: &ir.Load{Place: place}})
		}
		call.Args[i] = &ir.AddressOf{Typed: ir.Typed{T: arg.Type()}, Place: copied}
		copiesBack = append(copiesBack, &ir.Assign{Place: place, Value: &ir.Load{Place: copied}})
	}

	var result ir.Expr
	if call.Type() == nil {
		s.add(&ir.Eval{Expr: call})
	} else {
		result = s.let("result", call)
	}
	s.out = append(s.out, copiesBack...)
	return result
}
