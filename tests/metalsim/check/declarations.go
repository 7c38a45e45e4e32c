package check

import (
	"slices"
	"strings"
)

func (t *treeRules) checkDeclaration(n *node) {
	t.checkDeclaredName(n)
	switch n.kind {
	case "VarDecl", "VarTemplateSpecializationDecl":
		t.checkPointers(n, n.written)
		t.checkVariable(n)
	case "ParmVarDecl", "FieldDecl":
		t.checkPointers(n, n.written)
		if space := t.typeOf(n).space; space != "" && space != "thread" {
			t.refuse(n, "'%s' cannot itself be in %s memory, though it can point there", n.name(), space)
		}
	case "TypeAliasDecl", "TypedefDecl":
		t.checkPointers(n, n.written)
		t.defineAlias(n)
	}
	if n.isFunction() {
		t.checkPointers(n, resultType(n.written))
		t.checkFunction(n)
	}
}

func (t *treeRules) checkDeclaredName(n *node) {
	name := n.name()
	switch {
	case borrowingKinds[n.kind]:
	case builtInWords[name] || libraryMacros[name]:
		t.refuse(n, "'%s' is reserved in Metal, and cannot be a name", name)
	case !isAtFileScope(n):
	case name == "main":
		t.refuse(n, "nothing at file scope can be called 'main'")
	case builtInTypes[name] || reservedTypes[name]:
		t.refuse(n, "'%s' is declared at file scope by Apple's headers", name)
	case (libraryNames[name] || otherLibraryNames[name]) && t.kernelOf(n) == nil:
		t.refuse(n, "'%s' is also in Apple's namespace metal, where a use of it could be ambiguous", name)
	}
}

// isAtFileScope reports whether a declaration's name can be used with no qualifier, throughout the file.
func isAtFileScope(n *node) bool {
	scope := n.parent
	switch {
	case scope == nil || strings.HasSuffix(n.kind, "ParmDecl"):
		return false
	case scope.kind == "EnumDecl":
		return !strings.Contains(scope.before, "class ") && !strings.Contains(scope.before, "struct ") && isAtFileScope(scope)
	case strings.HasSuffix(scope.kind, "TemplateDecl"):
		return isAtFileScope(scope)
	}
	return scope.kind == "TranslationUnitDecl"
}

// checkPointers demands an address space for each level of pointer or reference that the source spells out.
func (t *treeRules) checkPointers(n *node, written string) {
	if strings.Contains(written, "<") {
		for _, argument := range pointerArgument.FindAllStringSubmatch(written, -1) {
			t.checkPointers(n, argument[1])
		}
	}
	if info := t.readType(written); info.spaces >= info.levels || t.words.deduced[n.line()] {
		return
	}
	// The pattern of a template was checked as written, and its arguments where they were made.
	if !isInstantiation(n) && n.enclosing(isInstantiation) == nil {
		t.refuse(n, needsAddressSpace, strings.TrimSpace(spell(written)))
	}
}

// isInstantiation reports whether clang made a declaration from a template.
func isInstantiation(n *node) bool {
	return n.isDeclaration() && strings.Contains(n.before+n.after, "_instantiation")
}

func (t *treeRules) checkVariable(n *node) {
	info := t.typeOf(n)
	function := n.enclosing((*node).isFunction)
	switch {
	case info.space == "threadgroup" && (function == nil || t.kernelOf(function) == nil):
		t.refuse(n, "a threadgroup variable can be declared only in a kernel function")
	case function != nil && info.space != "threadgroup" && n.has("static"):
		t.refuse(n, "a variable in a function cannot be static")
	case function == nil && info.space != "constant":
		t.refuse(n, "a variable outside a function must be in the constant address space")
	case function == nil && !isInitialised(n) && !isInstantiation(n):
		t.refuse(n, "a variable in the constant address space needs an initial value")
	case function == nil || n.has("constexpr"):
		t.checkConstant(n)
	}
	t.checkPlacement(n, info)
	if function == nil {
		t.recordConstant(n)
	}
}

// isInitialised reports whether a variable has more than a call of its default constructor.
func isInitialised(n *node) bool {
	return n.has("cinit") || n.has("listinit") || n.has("callinit") && (n.child(0).kind != "CXXConstructExpr" || len(n.child(0).children) > 0)
}

// checkConstant refuses the calls that Apple's compiler cannot make while compiling.
func (t *treeRules) checkConstant(variable *node) {
	variable.walk(func(n *node) bool {
		if n.kind != "DeclRefExpr" || n.target().kind != "Function" {
			return true
		}
		callee := n.target()
		if own := t.declarations[callee.address]; own != nil && !strings.Contains(own.before, "constexpr ") ||
			own == nil && libraryNames[callee.name] && !isEmulators(n) {
			t.refuse(n, "'%s' must have a constant value, and %s is not constexpr in Metal", variable.name(), callee.name)
		}
		return true
	})
}

// recordConstant keeps the value of an integer for the attributes that name it.
func (t *treeRules) recordConstant(n *node) {
	value := n.child(0)
	for value.kind == "ImplicitCastExpr" {
		value = value.child(0)
	}
	if digits, found := strings.CutPrefix(value.before, "Int "); found && value.kind == "value:" {
		t.constants[n.name()] = digits
	} else if value.kind == "IntegerLiteral" {
		t.constants[n.name()] = strings.TrimSpace(value.after)
	}
}

func (t *treeRules) checkFunction(n *node) {
	if strings.HasSuffix(n.resolved, "...)") && !slices.ContainsFunc(n.children, isPack) {
		t.refuse(n, "a function cannot take a variable number of arguments")
	}
	t.calls.declare(n)
	if k := t.kernelOf(n); k != nil {
		if k.name.line() != n.line() {
			t.refuse(n, "the kernel '%s' cannot be overloaded or declared twice", n.name())
		} else {
			t.checkKernel(n, *k)
		}
	}
}

func isPack(n *node) bool { return n.kind == "ParmVarDecl" && n.has("pack") }

// kernelOf returns the kernel that a function declares or overloads, or nil.
func (t *treeRules) kernelOf(function *node) *kernel {
	for i, k := range t.words.kernels {
		if function.kind == "FunctionDecl" && k.name.text == function.name() && (isAtFileScope(function) || k.name.line() == function.line()) {
			return &t.words.kernels[i]
		}
	}
	return nil
}
