package check

import (
	"strconv"
	"strings"
)

func (t *treeRules) checkExpression(n *node) {
	switch n.kind {
	case "DeclRefExpr":
		t.checkReference(n)
	case "MemberExpr":
		t.recordCall(n, n.target().address)
		t.checkBoolComponent(n, n.child(0))
	case "CallExpr":
		t.checkCall(n)
	case "CXXMemberCallExpr":
		t.checkFragmentElements(n)
	case "CXXOperatorCallExpr":
		t.checkBoolComponent(n, n.child(1))
	case "ExtVectorElementExpr":
		if name := n.after[strings.LastIndexByte(n.after, ' ')+1:]; !swizzle.MatchString(name) {
			t.refuse(n, "a vector's components are up to four of xyzw or of rgba, not '%s'", name)
		}
	case "ArraySubscriptExpr":
		t.checkIndex(n)
	case "BinaryOperator", "CompoundAssignOperator", "UnaryOperator":
		t.checkOperator(n)
	case "ConditionalOperator":
		if t.typeOf(n.child(0)).isVector() {
			t.refuse(n, "the condition of ?: must be a scalar: use select for vectors")
		}
	case "StringLiteral":
		if n.parent.kind != "StaticAssertDecl" && t.words.lines[n.line()] != "" {
			t.refuse(n, "a string is allowed only in static_assert")
		}
	}
	if castNodes[n.kind] {
		t.checkCast(n)
	}
}

// checkIndex refuses a literal index past the end of a vector, which no sanitizer would see.
func (t *treeRules) checkIndex(n *node) {
	vector, index := t.typeOf(n.child(0)), n.child(1)
	if vector.isVector() && index.kind == "IntegerLiteral" {
		if value, err := strconv.Atoi(strings.TrimSpace(index.after)); err != nil || value >= vector.components {
			t.refuse(index, "the index is past the end of a vector of %d", vector.components)
		}
	}
}

func (t *treeRules) checkReference(n *node) {
	target := n.target()
	isFunction := functionKinds[target.kind+"Decl"]
	if isFunction && !isCalled(n) {
		t.refuse(n, "'%s' can only be called: function pointers are not allowed", target.name)
	}
	if t.declarations[target.address] != nil {
		t.recordCall(n, target.address)
	} else if target.kind == "Function" && !libraryNames[target.name] && !builtInWords[target.name] &&
		!isEmulators(n) && !strings.HasPrefix(target.name, "operator") {
		t.refuse(n, notInLibrary, target.name)
	}
}

// isEmulators reports whether rewriting or a macro of the header brought a name in. The source itself cannot spell these.
func isEmulators(reference *node) bool {
	return isReserved(reference.target().name) || reference.child(0).written == emulatorNamespace
}

// isCalled reports whether an expression is the function of a call.
func isCalled(n *node) bool {
	for n.parent.kind == "ParenExpr" || n.parent.kind == "ImplicitCastExpr" {
		n = n.parent
	}
	return strings.HasSuffix(n.parent.kind, "CallExpr") && n.parent.child(0) == n || n.parent.kind == "UserDefinedLiteral"
}

func (t *treeRules) checkOperator(n *node) {
	left, right := t.typeOf(n.child(0)), t.typeOf(n.child(1))
	switch operator := n.operator(); {
	case (operator == "<<" || operator == ">>") && n.child(0).castKind() == "VectorSplat":
		t.refuse(n, "a scalar cannot be shifted by a vector")
	case n.kind == "CompoundAssignOperator" && left.is("bfloat") && !right.is("bfloat"):
		t.refuse(n, "'%s' converts its result to bfloat implicitly: write bfloat(...)", operator)
	case operator == "," && t.isOperandOfVectorCast(n):
		t.refuse(n, "a cast to a vector takes only the last of these values: write a constructor")
	}
}

func (t *treeRules) isOperandOfVectorCast(n *node) bool {
	for n.parent.kind == "ParenExpr" || n.parent.kind == "ImplicitCastExpr" {
		n = n.parent
	}
	return n.parent.kind == "CStyleCastExpr" && t.typeOf(n.parent).isVector()
}

func (t *treeRules) checkCast(n *node) {
	kind, operand := n.castKind(), n.child(len(n.children)-1)
	if n.kind != "ImplicitCastExpr" {
		t.checkPointers(n, n.written)
	}
	if !castKinds[kind] {
		if reason, found := refusedCasts[kind]; found {
			t.refuse(n, "%s", reason)
		} else {
			t.refuse(n, "this conversion (%s) is not known to be in MSL", kind)
		}
		return
	}
	from, to := t.typeOf(operand), t.typeOf(n)
	switch {
	case kind == "BitCast" && to.levels == 0:
		t.refuse(n, "this cast from '%s' to '%s' copies bits in clang but converts values in Metal: write a constructor or as_type",
			spell(operand.written), spell(n.written))
	case numericCasts[kind] && isImplicitCast(n):
		t.checkImplicitConversion(n, from, to)
	}
}

func isImplicitCast(cast *node) bool {
	return cast.kind == "ImplicitCastExpr" && !cast.has("part_of_explicit_cast")
}

// checkImplicitConversion allows a bfloat only to become a float.
func (t *treeRules) checkImplicitConversion(n *node, from, to typeInfo) {
	switch {
	case to.is("bfloat") && !from.is("bfloat"):
		t.refuse(n, "nothing converts to bfloat implicitly: write bfloat(...)")
	case from.is("bfloat") && !to.is("bfloat") && !to.is("float"):
		t.refuse(n, "a bfloat converts implicitly only to float, and here it would become '%s'", to.scalar)
	}
}
