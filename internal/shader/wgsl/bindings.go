package wgsl

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/printer"
)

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
				field.Name += "_" + printer.ComponentNames[i:i+1]
			}
			block.Fields = append(block.Fields, field)
		}
	}
	if len(block.Fields) == 0 {
		return
	}

	typeName, name := em.names.Declare(block, "Arguments"), em.names.Global("args")
	em.structure(block)
	em.Line("")
	em.Line("@group(0) @binding(%d) var<uniform> %s: %s;", ArgumentsBinding, name, typeName)

	fields := em.names.Fields(block)
	next := func() string {
		field := fields[0]
		fields = fields[1:]
		return name + "." + field
	}
	for _, v := range em.module.Tensors {
		em.tensors[v] = &tensor{name: em.names.Of(v), element: elementOf(v), offset: next()}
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
		name, comment := em.names.Of(storage.tensors[0]), ""
		if len(storage.tensors) > 1 {
			name = em.names.Global(fmt.Sprintf("slot%d", storage.Slot))
			comment = " // " + printer.List(storage.tensors, func(v *ir.Variable) string { return v.Name })
		}
		element := storage.element()
		for _, v := range storage.tensors {
			em.tensors[v].binding, em.tensors[v].bindingElement = name, element
		}
		access := "read"
		if storage.Writable {
			access = "read_write"
		}
		em.Line("@group(0) @binding(%d) var<storage, %s> %s: array<%s>;%s",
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
		return printer.Primary("%s[%s]", t.binding, t.offset)
	}
	// Sums of u32 wrap, so they need no parentheses here.
	return printer.Primary("%s[%s + %s]", t.binding, t.offset, em.unsigned(index).Within("+", "-", "*", "/", "%"))
}

// unsigned returns an index as a u32.
func (em *emitter) unsigned(index ir.Expr) code {
	if known, ok := index.(*ir.Literal); ok {
		return printer.Primary("%du", known.Bits)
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
		return printer.Primary("%s", components[0])
	}
	return printer.Primary("%s(%s)", em.typeName(v.Type), strings.Join(components, ", "))
}
