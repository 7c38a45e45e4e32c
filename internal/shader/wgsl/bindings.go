package wgsl

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/shader/ir"
)

const componentNames = "xyzw"

// tensor tells where the elements of a tensor are.
type tensor struct {
	name    string
	element ir.Type
	offset  string // the expression for its first element's index, in its own elements

	binding        string
	bindingElement ir.Type
}

// recast reports whether the binding has another element type than the tensor.
func (t *tensor) recast() bool { return t.element != t.bindingElement }

// arguments declares the uniform block. Vectors are split into scalars, so that there is no padding.
func (em *emitter) arguments() {
	block := &ir.Struct{}
	for _, v := range em.module.Tensors {
		block.Fields = append(block.Fields, ir.Field{Name: v.Name + "_offset", Type: ir.U32})
	}
	for _, v := range em.module.Params {
		scalar, length := ir.Components(v.Type)
		for i := range length {
			field := ir.Field{Name: v.Name, Type: scalar}
			if length > 1 {
				field.Name += "_" + componentNames[i:i+1]
			}
			block.Fields = append(block.Fields, field)
		}
	}
	if len(block.Fields) == 0 {
		return
	}

	typeName, name := em.names.declare(block, "Arguments"), em.names.global("args")
	em.structure(block)
	em.line("")
	em.line("@group(0) @binding(%d) var<uniform> %s: %s;", ArgumentsBinding, name, typeName)

	fields := fieldNames(block)
	next := func() string {
		field := fields[0]
		fields = fields[1:]
		return name + "." + field
	}
	for _, v := range em.module.Tensors {
		em.tensors[v] = &tensor{name: em.names.of(v), element: elementOf(v), offset: next()}
	}
	for _, v := range em.module.Params {
		for range wordsIn(v.Type) {
			em.params[v] = append(em.params[v], next())
		}
	}
}

// bindings declares the storage bindings. A slot with one tensor takes its name.
func (em *emitter) bindings() {
	for _, storage := range em.layout.Storage {
		name, comment := em.names.of(storage.tensors[0]), ""
		if len(storage.tensors) > 1 {
			name = em.names.global(fmt.Sprintf("slot%d", storage.Slot))
			comment = " // " + join(storage.tensors, func(v *ir.Variable) string { return v.Name })
		}
		element := storage.element()
		for _, v := range storage.tensors {
			em.tensors[v].binding, em.tensors[v].bindingElement = name, element
		}
		access := "read"
		if storage.Writable {
			access = "read_write"
		}
		em.line("@group(0) @binding(%d) var<storage, %s> %s: array<%s>;%s",
			storage.Binding, access, name, em.typeName(element), comment)
	}
}

// tensorElement returns the tensor that e is an element of, if any, and the index.
func (em *emitter) tensorElement(e ir.Expr) (*tensor, ir.Expr) {
	if index, ok := e.(*ir.Index); ok {
		if ref, ok := index.Base.(*ir.Ref); ok {
			return em.tensors[ref.Variable], index.Index
		}
	}
	return nil, nil
}

// element returns an element of a tensor: a place, or for a recast tensor only its value.
func (em *emitter) element(t *tensor, index ir.Expr) code {
	switch {
	case t.recast():
		return call(em.loader(t), em.unsigned(index))
	case isZero(index):
		return primary("%s[%s]", t.binding, t.offset)
	}
	// Sums of u32 wrap, so they need no parentheses here.
	return primary("%s[%s + %s]", t.binding, t.offset, em.unsigned(index).within("+", "-", "*", "/", "%"))
}

// unsigned returns an index as a u32.
func (em *emitter) unsigned(index ir.Expr) code {
	if known, ok := index.(*ir.Literal); ok {
		return primary("%du", known.Bits)
	}
	if index.Type() != ir.U32 {
		return call("u32", em.expr(index))
	}
	return em.expr(index)
}

// param returns a parameter, put together from its components.
func (em *emitter) param(v *ir.Variable) code {
	components := em.params[v]
	if len(components) == 1 {
		return primary("%s", components[0])
	}
	return primary("%s(%s)", em.typeName(v.Type), strings.Join(components, ", "))
}

func join[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}
