// Package wgsl emits a kernel as standard WGSL. The text keeps the names of the
// source, and stays within what both current WebGPU and wgpu 0.19 accept and
// run correctly.
package wgsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/lower"
)

// EntryPoint is the name of the entry point of every emitted kernel.
const EntryPoint = "main"

// Options say how a kernel will be bound.
type Options struct {
	// Slots has the slot of each of the module's Tensors. Tensors that lie in
	// one buffer share a slot. Nil gives each tensor its own.
	Slots []int
}

// Emit returns m as WGSL, with the bindings that NewLayout describes. It
// emulates f16. Subgroups and subgroup matrices are an *ir.Error.
func Emit(m *ir.Module, options Options) (string, error) {
	if err := Check(m); err != nil {
		return "", err
	}
	m, err := lower.EmulateF16(m)
	if err != nil {
		return "", err
	}
	layout, err := NewLayout(m, options)
	if err != nil {
		return "", err
	}
	return newEmitter(m, layout).emit(), nil
}

// Check returns an *ir.Error if m uses subgroups or subgroup matrices.
func Check(m *ir.Module) error {
	if !m.Needs.Subgroups && len(m.Needs.Fragments) == 0 {
		return nil
	}
	for _, f := range m.Functions {
		var found *ir.Builtin
		if ir.Contains(f.Body, func(node any) bool {
			found, _ = node.(*ir.Builtin)
			return found != nil && strings.HasPrefix(found.Name, "subgroup")
		}) {
			return ir.Errorf(found.Pos, "%s needs subgroups, which standard WGSL lacks", found.Name)
		}
	}
	if len(m.Needs.Fragments) > 0 {
		return ir.Errorf(m.Entry.Pos, "%s needs subgroups, which standard WGSL lacks", m.Needs.Fragments[0])
	}
	return ir.Errorf(m.Entry.Pos, "the inputs of %s need subgroups, which standard WGSL lacks", m.Entry.Name)
}

// emitter holds the state of one call of Emit.
type emitter struct {
	module *ir.Module
	layout *Layout
	names  *names

	tensors   map[*ir.Variable]*tensor
	params    map[*ir.Variable][]string // the expression for each component
	sequencer *sequencer

	// Declarations that the functions turn out to need, in order of first use.
	support      []string
	supportNames map[string]string

	inVar map[any]bool // what findVars found

	out    strings.Builder
	indent int
	loops  int // around the statement being written
}

func newEmitter(m *ir.Module, layout *Layout) *emitter {
	em := &emitter{
		module:       m,
		layout:       layout,
		names:        newNames(),
		tensors:      map[*ir.Variable]*tensor{},
		params:       map[*ir.Variable][]string{},
		sequencer:    newSequencer(m, layout),
		supportNames: map[string]string{},
		inVar:        map[any]bool{},
	}
	em.names.bind(m.Entry, EntryPoint)
	for _, s := range m.Structs {
		em.names.declare(s, s.Name)
	}
	for _, v := range slices.Concat(m.Tensors, m.Globals) {
		em.names.declare(v, v.Name)
	}
	for _, f := range m.Functions {
		if f != m.Entry {
			em.names.declare(f, f.Name)
		}
	}
	return em
}

func (em *emitter) emit() string {
	var sections []string
	for _, s := range em.module.Structs {
		sections = append(sections, em.capture(func() { em.structure(s) }))
	}
	sections = append(sections, em.capture(em.arguments), em.capture(em.bindings))

	var functions []string
	for _, f := range em.module.Functions {
		functions = append(functions, em.capture(func() { em.function(f) }))
	}
	sections = slices.Concat(sections, []string{em.capture(em.globals)}, em.support, functions)
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n")
}

// capture returns the lines that write adds.
func (em *emitter) capture(write func()) string {
	em.out.Reset()
	write()
	return em.out.String()
}

func (em *emitter) line(format string, args ...any) {
	em.out.WriteString(strings.Repeat("    ", em.indent))
	fmt.Fprintf(&em.out, format, args...)
	em.out.WriteByte('\n')
}

// need returns the name of the supporting declaration that key stands for, and
// the first time adds it. The format's first argument is the name.
func (em *emitter) need(key, hint, format string, args ...any) string {
	if name, ok := em.supportNames[key]; ok {
		return name
	}
	name := em.names.global(hint)
	em.supportNames[key] = name
	em.support = append(em.support, fmt.Sprintf(format, append([]any{name}, args...)...))
	return name
}

func (em *emitter) structure(s *ir.Struct) {
	em.line("struct %s {", em.names.of(s))
	for i, name := range fieldNames(s) {
		em.line("    %s: %s,", name, em.typeName(s.Fields[i].Type))
	}
	em.line("}")
}

func (em *emitter) globals() {
	for _, v := range em.module.Globals {
		if v.Init != nil {
			em.line("var<%s> %s: %s = %s;", v.Space, em.names.of(v), em.typeName(v.Type), em.expr(v.Init))
		} else {
			em.line("var<%s> %s: %s;", v.Space, em.names.of(v), em.typeName(v.Type))
		}
	}
	for _, v := range em.sequencer.privates {
		em.line("var<private> %s: %s;", em.names.of(v), em.typeName(v.Type))
	}
}

func (em *emitter) function(f *ir.Function) {
	if f == em.module.Entry {
		size := em.module.WorkgroupSize
		em.line("@compute @workgroup_size(%d, %d, %d)", size[0], size[1], size[2])
	}
	body := em.sequencer.body(f.Body)
	if f.Result != nil && !endsInReturn(body) {
		// Every path has returned by now, but wgpu does not see that of a loop.
		body = append(body, &ir.Return{Value: &ir.Construct{Typed: ir.Typed{T: f.Result}}})
	}
	for _, v := range em.sequencer.privates {
		if !em.names.has(v) {
			em.names.bind(v, em.names.global(v.Name))
		}
	}
	em.findVars(body)

	defer em.names.enter()()
	var params []string
	var copies []ir.Stmt
	for _, param := range f.Params {
		passed := param
		if em.inVar[param] {
			passed = &ir.Value{Name: param.Name + "_value", Type: param.Type}
			copies = append(copies, &ir.Let{Value: param, Init: &ir.Use{Value: passed}})
		}
		text := em.names.declare(passed, passed.Name) + ": " + em.typeName(param.Type)
		if param.Input != "" {
			text = fmt.Sprintf("@builtin(%s) %s", param.Input, text)
		}
		params = append(params, text)
	}
	result := ""
	if f.Result != nil {
		result = " -> " + em.typeName(f.Result)
	}
	list := strings.Join(params, ", ")
	if f == em.module.Entry && len(params) > 1 {
		list = "\n    " + strings.Join(params, ",\n    ") + ",\n"
	}
	em.line("fn %s(%s)%s {", em.names.of(f), list, result)
	em.scope(append(copies, body...))
	em.line("}")
}
