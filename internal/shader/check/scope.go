package check

import (
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/syntax"
)

// body is the state of the function being checked.
type body struct {
	result   ir.Type
	jumps    jumps
	accesses map[origin]access

	visible map[string]*local
	locals  []*local // of every open scope, outermost first
	start   int      // where the innermost scope begins in locals
}

// local is a name declared in a function.
type local struct {
	object
	ident    syntax.Ident
	index    int    // in body.locals
	shadowed *local // the outer local of the same name

	used          bool
	afterContinue bool // a continue may have jumped over its declaration
	unreliable    bool // afterContinue, and the continuing block is being checked
}

func newBody(result ir.Type) *body {
	return &body{
		result:   result,
		accesses: map[origin]access{},
		visible:  map[string]*local{},
		jumps: jumps{
			noBreak:    "break is outside any loop or switch",
			noContinue: "continue is outside any loop",
		},
	}
}

// openScope returns what closeScope needs to go back to the enclosing scope.
func (b *body) openScope() (outer int) {
	outer, b.start = b.start, len(b.locals)
	return outer
}

func (b *body) closeScope(outer int) {
	for _, l := range b.locals[b.start:] {
		b.visible[l.ident.Name] = l.shadowed
	}
	b.locals, b.start = b.locals[:b.start], outer
}

func (b *body) declare(ident syntax.Ident, x operand) *local {
	shadowed := b.visible[ident.Name]
	if shadowed != nil && shadowed.index >= b.start {
		panic(failure(ident.Pos(), "%s is already declared at %s", ident.Name, shadowed.ident.Pos()))
	}
	l := &local{object: object{operand: &x}, ident: ident, index: len(b.locals), shadowed: shadowed}
	b.visible[ident.Name] = l
	b.locals = append(b.locals, l)
	return l
}

// declareValue declares a let or a parameter.
func (b *body) declareValue(ident syntax.Ident, t ir.Type) (*ir.Value, *local) {
	value := &ir.Value{Name: ident.Name, Type: t}
	return value, b.declare(ident, runtimeOperand(ident.Pos(), &ir.Use{Value: value}))
}

func (b *body) lookup(name *syntax.Name) *object {
	l := b.visible[name.Name]
	if l == nil {
		return nil
	}
	if l.unreliable {
		panic(failure(name.Pos(), "a continue skips the declaration of %s", name.Name))
	}
	l.used = true
	return &l.object
}
