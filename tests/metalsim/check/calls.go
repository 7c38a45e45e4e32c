package check

// A callGraph holds the calls among the source's own functions. A function is known by the
// address of its first declaration.
type callGraph struct {
	// first maps each declaration of a function to the first.
	first   map[string]string
	defined set
	calls   []call
}

type call struct {
	site           *node
	caller, callee string
}

func newCallGraph() callGraph { return callGraph{first: map[string]string{}, defined: set{}} }

func (g *callGraph) declare(function *node) {
	first, found := g.first[function.previous]
	if !found {
		first = function.address
	}
	g.first[function.address] = first
	for range function.childrenOf("CompoundStmt") {
		g.defined[first] = true
	}
}

// recordCall notes a use of a function or a method, if it is the source's own.
func (t *treeRules) recordCall(site *node, address string) {
	callee, caller := t.declarations[address], site.enclosing((*node).isFunction)
	if callee == nil || caller == nil || !callee.isFunction() || callee.isImplicit() || callee.has("default") {
		return
	}
	if t.kernelOf(callee) != nil {
		t.refuse(site, "the kernel '%s' cannot be called", callee.name())
	}
	t.calls.calls = append(t.calls.calls, call{site, caller.address, address})
}

// checkCalls refuses a call of a function that has no body, and one that closes a cycle.
func (t *treeRules) checkCalls() {
	graph := &t.calls
	callsFrom := map[string][]call{}
	for _, c := range graph.calls {
		callee := t.declarations[c.callee]
		if !graph.defined[graph.first[c.callee]] && !isInstantiation(callee) {
			t.refuse(c.site, "'%s' is called but never defined", callee.name())
		}
		callsFrom[graph.first[c.caller]] = append(callsFrom[graph.first[c.caller]], c)
	}
	seen, running := set{}, set{}
	var visit func(function string)
	visit = func(function string) {
		if seen[function] {
			return
		}
		seen[function], running[function] = true, true
		for _, c := range callsFrom[function] {
			if running[graph.first[c.callee]] {
				t.refuse(c.site, "this call of '%s' is recursive, and a kernel has no stack for that", t.declarations[c.callee].name())
			}
			visit(graph.first[c.callee])
		}
		running[function] = false
	}
	for _, c := range graph.calls {
		visit(graph.first[c.caller])
	}
}
