package ir

// Walk calls visit on each statement and expression of node, parents first.
func Walk(node any, visit func(node any)) {
	Contains(node, func(node any) bool {
		visit(node)
		return false
	})
}

// Contains reports whether match holds for any statement or expression of node,
// which is an Expr, a Stmt, a list of either, or nil. Calls are not followed.
func Contains(node any, match func(node any) bool) bool {
	switch list := node.(type) {
	case nil:
		return false
	case []Stmt:
		return anyContains(match, list...)
	case []Expr:
		return anyContains(match, list...)
	}
	return match(node) || partsContain(node, match)
}

func anyContains[Node any](match func(any) bool, nodes ...Node) bool {
	for _, node := range nodes {
		if Contains(node, match) {
			return true
		}
	}
	return false
}

func partsContain(node any, match func(any) bool) bool {
	switch n := node.(type) {
	case *Construct:
		return anyContains(match, n.Args...)
	case *Call:
		return anyContains(match, n.Args...)
	case *Builtin:
		return anyContains(match, n.Args...)
	case *Index:
		return anyContains(match, n.Base, n.Index)
	case *Binary:
		return anyContains(match, n.Left, n.Right)
	case *Load:
		return Contains(n.Place, match)
	case *Member:
		return Contains(n.Base, match)
	case *Swizzle:
		return Contains(n.Base, match)
	case *AddressOf:
		return Contains(n.Place, match)
	case *Deref:
		return Contains(n.Pointer, match)
	case *Unary:
		return Contains(n.Operand, match)
	case *Convert:
		return Contains(n.Operand, match)
	case *Bitcast:
		return Contains(n.Operand, match)

	case *Let:
		return Contains(n.Init, match)
	case *Var:
		return Contains(n.Init, match)
	case *Assign:
		return anyContains(match, n.Place, n.Value)
	case *Eval:
		return Contains(n.Expr, match)
	case *Return:
		return Contains(n.Value, match)
	case *Block:
		return anyContains(match, n.Body...)
	case *If:
		return anyContains[any](match, n.Cond, n.Then, n.Else)
	case *Loop:
		return anyContains[any](match, n.Init, n.Cond, n.Body, n.Continuing, n.BreakIf)
	case *Switch:
		found := Contains(n.Selector, match)
		for _, arm := range n.Cases {
			found = found || anyContains(match, arm.Body...)
		}
		return found
	}
	return false
}
