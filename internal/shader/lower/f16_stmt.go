package lower

import "github.com/weft/weft/internal/shader/ir"

func (em *emulator) body(body []ir.Stmt) []ir.Stmt { return mapList(body, em.stmt) }

func (em *emulator) stmt(stmt ir.Stmt) ir.Stmt {
	switch s := stmt.(type) {
	case *ir.Let:
		let := &ir.Let{Value: em.value(s.Value), Init: em.held(s.Init)}
		em.inputs[let.Value] = em.isInput(let.Init)
		return let
	case *ir.Var:
		return &ir.Var{Variable: em.variable(s.Variable), Init: em.held(s.Init)}
	case *ir.Assign:
		return em.assign(s)
	case *ir.Eval:
		return &ir.Eval{Expr: em.held(s.Expr)}
	case *ir.Block:
		return &ir.Block{Body: em.body(s.Body)}
	case *ir.If:
		return &ir.If{Cond: em.held(s.Cond), Then: em.body(s.Then), Else: em.body(s.Else)}
	case *ir.Loop:
		return &ir.Loop{
			Init:       em.stmt(s.Init),
			Cond:       em.held(s.Cond),
			Body:       em.body(s.Body),
			Continuing: em.body(s.Continuing),
			BreakIf:    em.held(s.BreakIf),
		}
	case *ir.Switch:
		return &ir.Switch{Selector: em.held(s.Selector), Cases: mapList(s.Cases, func(c ir.Case) ir.Case {
			c.Body = em.body(c.Body)
			return c
		})}
	case *ir.Return:
		return &ir.Return{Value: em.held(s.Value)}
	}
	return stmt
}

func (em *emulator) assign(s *ir.Assign) ir.Stmt {
	_, inWord := packedComponent(s.Place)
	if !isHalf(s.Place.Type()) || (s.Op == "" && !inWord) {
		return &ir.Assign{Place: em.held(s.Place), Op: s.Op, Value: em.held(s.Value)}
	}

	// The place is both read and written, so its indices are evaluated first.
	var steps []ir.Stmt
	place, value := pin(s.Place, &steps), s.Value
	if s.Op != "" {
		value = &ir.Binary{Typed: typed(place.Type()), Op: s.Op, Left: &ir.Load{Place: place}, Right: value}
	}
	steps = em.body(steps)

	if component, ok := packedComponent(place); ok {
		// The value comes before the word, which a call in it could change.
		x := name("component", em.unrounded(value), &steps)
		word, index := em.word(component), toU32(em.held(component.Index))
		steps = append(steps, &ir.Assign{Place: word, Value: em.helpers.call("f16_insert", &ir.Load{Place: word}, index, x)})
	} else {
		steps = append(steps, &ir.Assign{Place: em.held(place), Value: em.held(value)})
	}
	if len(steps) == 1 {
		return steps[0]
	}
	return &ir.Block{Body: steps}
}

// pin returns a place that can be evaluated twice, and adds to steps the lets that hold its indices.
func pin(place ir.Expr, steps *[]ir.Stmt) ir.Expr {
	return MapOperands(place, func(operand ir.Expr) ir.Expr {
		if ir.IsPlace(operand) {
			return pin(operand, steps)
		}
		return name("index", operand, steps)
	})
}

// name returns the value of e, by way of a let added to steps unless e cannot change.
func name(hint string, e ir.Expr, steps *[]ir.Stmt) ir.Expr {
	switch e.(type) {
	case *ir.Literal, *ir.Use:
		return e
	}
	value := &ir.Value{Name: hint, Type: e.Type()}
	*steps = append(*steps, &ir.Let{Value: value, Init: e})
	return &ir.Use{Value: value}
}
