package wgsl

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/shader/ir"
)

// names gives each declaration an identifier that hides no other.
type names struct {
	assigned map[any]string
	scopes   []map[string]bool // the module's first
}

func newNames() *names {
	return &names{assigned: map[any]string{}, scopes: []map[string]bool{{}}}
}

func (n *names) of(declaration any) string { return n.assigned[declaration] }

func (n *names) has(declaration any) bool { return n.assigned[declaration] != "" }

// enter opens a scope, and returns the function that closes it.
func (n *names) enter() (leave func()) {
	n.scopes = append(n.scopes, map[string]bool{})
	return func() { n.scopes = n.scopes[:len(n.scopes)-1] }
}

// declare names a declaration of the innermost scope, as near to hint as can be.
func (n *names) declare(declaration any, hint string) string {
	name := n.free(hint)
	n.bind(declaration, name)
	return name
}

// bind gives a declaration of the innermost scope a name that is known to be free.
func (n *names) bind(declaration any, name string) {
	n.assigned[declaration] = name
	n.scopes[len(n.scopes)-1][name] = true
}

// global returns a new module-scope name that no open scope hides.
func (n *names) global(hint string) string {
	name := n.free(hint)
	n.scopes[0][name] = true
	return name
}

func (n *names) free(hint string) string {
	stem := identifier(hint)
	name := stem
	if reserved[name] {
		name += "_"
	}
	for suffix := 2; n.visible(name); suffix++ {
		name = fmt.Sprintf("%s_%d", strings.TrimSuffix(stem, "_"), suffix)
	}
	return name
}

func (n *names) visible(name string) bool {
	for _, scope := range n.scopes {
		if scope[name] {
			return true
		}
	}
	return false
}

// identifier returns hint in the form that WGSL demands of a name.
func identifier(hint string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, hint)
	if name == "" || name == "_" || strings.HasPrefix(name, "__") {
		return "v" + name
	}
	return name
}

func fieldNames(s *ir.Struct) []string {
	scope := newNames()
	fields := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		fields[i] = scope.global(field.Name)
	}
	return fields
}

// typeName spells a type, with WGSL's short names for vectors.
func (em *emitter) typeName(t ir.Type) string {
	switch t := t.(type) {
	case ir.Vector:
		if t.Elem != ir.Bool {
			return fmt.Sprintf("vec%d%c", t.Len, t.Elem.String()[0])
		}
	case ir.Array:
		return fmt.Sprintf("array<%s, %d>", em.typeName(t.Elem), t.Len)
	case ir.Pointer:
		return fmt.Sprintf("ptr<%s, %s>", t.Space, em.typeName(t.Elem))
	case *ir.Struct:
		return em.names.of(t)
	}
	return t.String()
}
