package check

import "strings"

// Reasons that more than one rule gives.
const (
	needsAddressSpace = "'%s' needs an address space: device, constant, threadgroup or thread"
	notInLibrary      = "'%s' is not known to be in Apple's standard library"
)

// treeRules checks the syntax tree of the rewritten source.
type treeRules struct {
	// words has checked the original, and holds its kernels.
	words *wordRules
	// lines is the text of the rewritten source.
	lines map[line]string

	// declarations holds the source's own, by address.
	declarations map[string]*node
	// aliases and constants give what a name stands for, in the part of the source read so far.
	aliases, constants map[string]string
	types              map[string]typeInfo
	calls              callGraph
}

// checkTree checks every node that the source wrote, and returns the names that it declares.
func checkTree(lines map[line]string, root *node, words *wordRules) set {
	t := treeRules{
		words: words, lines: lines,
		declarations: map[string]*node{},
		aliases:      map[string]string{}, constants: map[string]string{},
		types: map[string]typeInfo{}, calls: newCallGraph(),
	}
	declared := set{}
	root.walk(func(n *node) bool {
		if n.isDeclaration() {
			t.declarations[n.address] = n
			declared[n.name()] = declared[n.name()] || !n.isImplicit() && !borrowingKinds[n.kind]
		}
		return true
	})
	root.walk(t.check)
	t.checkCalls()
	return declared
}

// refuse reports a node at its own place, or at the nearest above it that is in the source and not in a header's macro.
func (t *treeRules) refuse(n *node, format string, args ...any) {
	at := Position{defaultFile, 1, 1}
	for ; n != nil; n = n.parent {
		if _, found := t.lines[n.line()]; found {
			at = n.Position
			break
		}
	}
	t.words.add(t.lines, at, format, args...)
}

// check applies the rules to one node, and reports whether to go on to its children.
func (t *treeRules) check(n *node) bool {
	switch {
	case n.isImplicit() || annotations[n.kind] || strings.HasSuffix(n.kind, "Type") || strings.HasSuffix(n.kind, "Attr"):
		return false
	case !nodeKinds[n.kind] && !castNodes[n.kind] && !functionKinds[n.kind]:
		if reason, found := refusedNodes[n.kind]; found {
			t.refuse(n, "%s", reason)
		} else {
			t.refuse(n, "this construct (%s) is not known to be in MSL", n.kind)
		}
		return false
	case n.isDeclaration():
		t.checkDeclaration(n)
	default:
		t.checkExpression(n)
	}
	t.checkMasks(n)
	return true
}
