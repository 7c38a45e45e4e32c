package check

import (
	"regexp"
	"strings"
)

// The emulator's header has structs, arrays and templates where Apple's compiler has types of its
// own. These rules refuse what only the stand-ins can do.

// The header's names, as clang prints them.
const (
	emulatorNamespace = "metalsim"
	// Rewriting turns a vector's constructor into makeVector, and puts toBools around a comparison in one.
	makeVector, toBools     = "make", "truth"
	boolVector, boolMembers = "BoolVector<", "Members<bool"
)

var (
	matrixType = regexp.MustCompile(`\bsimdgroup_(matrix<|\w+8x8\b)`)
	atomicType = regexp.MustCompile(`\batomic(<|_(u?int|float)\b)`)
)

// checkCall checks a call of one of the header's functions.
func (t *treeRules) checkCall(n *node) {
	callee := n.child(0).child(0).target()
	switch {
	case t.declarations[callee.address] != nil:
	case callee.name == makeVector && len(n.children) > 2:
		t.checkVectorParts(n, n.children[1:])
	case strings.HasPrefix(callee.name, "atomic_"):
		t.checkAtomicCall(n)
	}
}

func (t *treeRules) checkAtomicCall(n *node) {
	if object := n.child(1); t.typeOf(object).pointeeSpace == "threadgroup" && strings.Contains(object.resolved, "atomic<float>") {
		t.refuse(n, "atomic_float works only in device memory")
	}
	for _, argument := range n.children[1:] {
		isConstant := argument.target().kind == "EnumConstant" || argument.child(0).has("non_odr_use_constant")
		if strings.HasSuffix(argument.resolved, "memory_order") && !isConstant {
			t.refuse(argument, "a memory order must be known at compile time")
		}
	}
}

// checkVectorParts checks a constructor of several arguments, which convert only implicitly.
func (t *treeRules) checkVectorParts(n *node, parts []*node) {
	whole := t.typeOf(n)
	if !whole.isVector() {
		return
	}
	for _, part := range parts {
		switch info := t.typeOf(part); {
		case info.isVector() && info.scalar != whole.scalar, strings.Contains(part.resolved, boolVector):
			t.refuse(part, "a part of a vector cannot be a vector of another type: convert this '%s' first", spell(part.written))
		case !info.isVector():
			t.checkImplicitConversion(part, info, whole)
		}
	}
}

// checkFragmentElements checks a call of a method. Apple's thread_elements gives a vector of 64, of which two are the lane's.
func (t *treeRules) checkFragmentElements(call *node) {
	method := call.child(0).target()
	if method.name != "thread_elements" || t.declarations[method.address] != nil {
		return
	}
	switch user := userOf(call); {
	case user.castKind() == "ArrayToPointerDecay" && user.parent.kind == "ArraySubscriptExpr":
		t.checkComponent(user.parent)
	case user.castKind() != "LValueBitCast":
		t.refuse(call, "thread_elements() is a vector of 64 in Metal: index it, or cast it to a reference to a vector of two")
	}
}

// checkBoolComponent checks a member of, or an index into, what may be a vector of bool.
func (t *treeRules) checkBoolComponent(n, vector *node) {
	if strings.Contains(vector.resolved, boolMembers) || n.operator() == "[]" && strings.HasPrefix(vector.resolved, emulatorNamespace+"::"+boolVector) {
		t.checkComponent(n)
	}
}

// checkComponent refuses a pointer or a reference to a component of a vector.
func (t *treeRules) checkComponent(component *node) {
	user := userOf(component)
	binds := user.kind == "VarDecl" || user.kind == "ReturnStmt" || strings.HasSuffix(user.kind, "CallExpr") || user.castKind() == "LValueBitCast"
	if component.has("lvalue") && (binds || user.kind == "UnaryOperator" && user.operator() == "&") {
		t.refuse(component, "a vector's component has no address in Metal, so no pointer or reference can lead to it")
	}
}

// userOf returns what takes the value of an expression.
func userOf(n *node) *node {
	for n.parent.kind == "ParenExpr" {
		n = n.parent
	}
	return n.parent
}

// checkPlacement checks where a variable of one of the library's types lives.
func (t *treeRules) checkPlacement(variable *node, info typeInfo) {
	inThread := info.space == "" || info.space == "thread"
	switch {
	case info.levels > 0:
	case !inThread && matrixType.MatchString(variable.resolved):
		t.refuse(variable, "a SIMD-group matrix can only be in thread memory")
	case inThread && atomicType.MatchString(variable.resolved):
		t.refuse(variable, "an atomic can only be in device or threadgroup memory")
	}
}
