package lower

import (
	"embed"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/shader"
	"github.com/weft/weft/internal/shader/ir"
)

//go:embed f16.wgsl
var sources embed.FS

// helpers are the functions of f16.wgsl, compiled afresh for one module.
type helpers struct {
	all    []*ir.Function // each after its callees
	byName map[string]*ir.Function
	used   map[*ir.Function]bool
}

func newHelpers() (*helpers, error) {
	library, err := shader.Compile(sources, "f16.wgsl", shader.Options{})
	if err != nil {
		return nil, fmt.Errorf("compile the f16 helpers: %w", err)
	}
	h := &helpers{all: library.Functions, byName: map[string]*ir.Function{}, used: map[*ir.Function]bool{}}
	for _, f := range h.all {
		h.byName[f.Name] = f
	}
	return h, nil
}

func (h *helpers) call(name string, args ...ir.Expr) ir.Expr {
	h.use(h.byName[name])
	return &ir.Call{Function: h.byName[name], Args: args}
}

func (h *helpers) use(f *ir.Function) {
	if h.used[f] {
		return
	}
	h.used[f] = true
	ir.Walk(f.Body, func(node any) {
		if call, ok := node.(*ir.Call); ok {
			h.use(call.Function)
		}
	})
}

// addTo puts the helpers that were called before the functions of m. Helpers
// and new locals are renamed so that nothing hides a module-scope name.
func (h *helpers) addTo(m *ir.Module) {
	taken := moduleNames(m)
	for _, f := range m.Functions {
		eachLocalName(f, func(name *string) { taken[*name] = true })
	}
	called := slices.DeleteFunc(h.all, func(f *ir.Function) bool { return !h.used[f] })
	for _, f := range called {
		avoid(&f.Name, taken)
	}
	m.Functions = append(called, m.Functions...)

	visible := moduleNames(m)
	for _, f := range m.Functions {
		eachLocalName(f, func(name *string) { avoid(name, visible) })
	}
}

func avoid(name *string, taken map[string]bool) {
	for taken[*name] {
		*name += "_"
	}
}

func moduleNames(m *ir.Module) map[string]bool {
	names := map[string]bool{}
	for _, s := range m.Structs {
		names[s.Name] = true
	}
	for _, v := range slices.Concat(m.Tensors, m.Params, m.Globals) {
		names[v.Name] = true
	}
	for _, f := range m.Functions {
		names[f.Name] = true
	}
	return names
}

func eachLocalName(f *ir.Function, visit func(name *string)) {
	for _, param := range f.Params {
		visit(&param.Name)
	}
	ir.Walk(f.Body, func(node any) {
		switch local := node.(type) {
		case *ir.Let:
			visit(&local.Value.Name)
		case *ir.Var:
			visit(&local.Variable.Name)
		}
	})
}
