package check

import "strings"

// A comparison of vectors is a vector of bool in MSL. In clang it is a mask: a vector of integers
// that are 0 or -1. The emulator's bool vectors are made from masks, so the two languages agree
// where a mask becomes one at once, and only a mask does.

var (
	comparisons    = setOf("< > <= >= == !=")
	logical        = setOf("! && ||")
	maskPreserving = setOf("& | ^")
)

// isMask reports whether an expression is a native vector that stands for a vector of bool.
func (t *treeRules) isMask(n *node) bool {
	switch {
	case !t.typeOf(n).isVector():
		return false
	case isTransparent(n):
		return t.isMask(n.child(0))
	case n.kind != "BinaryOperator" && n.kind != "UnaryOperator":
		return false
	}
	operator := n.operator()
	return comparisons[operator] || logical[operator] || maskPreserving[operator] && t.isMask(n.child(0))
}

// isTransparent reports whether a node has the value of its only child.
func isTransparent(n *node) bool {
	return n.kind == "ParenExpr" || n.kind == "MaterializeTemporaryExpr" || n.kind == "ImplicitCastExpr" && n.castKind() == "NoOp"
}

// checkMasks checks each operand of n that is a native vector.
func (t *treeRules) checkMasks(n *node) {
	if isTransparent(n) {
		return
	}
	for _, operand := range n.children {
		if operand.isDeclaration() || annotations[operand.kind] || !t.typeOf(operand).isVector() {
			continue
		}
		switch takes, needs := t.takesMask(n); {
		case t.isMask(operand) && !takes:
			t.refuse(operand, "clang gives -1 where vectors compare true, and Metal gives a bool: keep the comparison in a bool vector first")
		case !t.isMask(operand) && needs:
			t.refuse(operand, "a vector of bool is needed here, not '%s'", spell(operand.written))
		}
	}
}

// takesMask reports whether an operand of n may be a mask, and whether no other vector will do.
func (t *treeRules) takesMask(n *node) (takes, needs bool) {
	switch n.kind {
	case "CXXConstructExpr":
		isBools := strings.Contains(n.resolved, boolVector)
		return isBools, isBools
	case "BinaryOperator", "UnaryOperator":
		operator := n.operator()
		if logical[operator] {
			return true, true
		}
		combines := maskPreserving[operator] || operator == "==" || operator == "!="
		return combines && t.isMask(n.child(0)) && t.isMask(n.child(1)), false
	case "CallExpr":
		callee := n.child(0).child(0)
		converts := callee.target().name == toBools && isEmulators(callee)
		return converts, converts
	}
	return false, false
}
