package wgsl

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/printer"
)

// A binding that tensors of several types share is an array of words, and each
// tensor is reached through the functions made here.

// accessor writes one function that reaches into a recast tensor.
type accessor struct {
	*tensor
	em    *emitter
	parts int // the binding's elements in one of the tensor's
	body  []string
}

func (em *emitter) accessor(t *tensor) *accessor {
	a := &accessor{tensor: t, em: em, parts: wordsIn(t.element) / wordsIn(t.bindingElement)}
	if a.parts == 1 {
		a.line("let at = %s + index;", t.offset)
	} else {
		a.line("let at = (%s + index) * %du;", t.offset, a.parts)
	}
	return a
}

func (a *accessor) line(format string, args ...any) {
	a.body = append(a.body, "    "+fmt.Sprintf(format, args...)+"\n")
}

// finish returns the name of the function, whose first parameter is an index into the tensor.
func (a *accessor) finish(verb, rest string) string {
	name := verb + "_" + a.name
	return a.em.need(verb+" "+a.name, name, "fn %s(index: u32%s {\n%s}\n", rest, strings.Join(a.body, ""))
}

func (a *accessor) isAtomic() bool { return a.bindingElement == ir.Atomic{Elem: ir.U32} }

// part returns the place of one of the binding's elements within the tensor's.
func (a *accessor) part(i int) string {
	if i == 0 {
		return a.binding + "[at]"
	}
	return fmt.Sprintf("%s[at + %du]", a.binding, i)
}

func (a *accessor) store(place, words string) {
	if a.isAtomic() {
		a.line("atomicStore(&%s, %s);", place, words)
	} else {
		a.line("%s = %s;", place, words)
	}
}

func (em *emitter) bitcast(to, from ir.Type, value string) string {
	if to == from {
		return value
	}
	return fmt.Sprintf("bitcast<%s>(%s)", em.typeName(to), value)
}

// loader returns the function (index) -> element.
func (em *emitter) loader(t *tensor) string {
	a := em.accessor(t)
	parts := make([]string, a.parts)
	for i := range parts {
		parts[i] = a.part(i)
		if a.isAtomic() {
			parts[i] = "atomicLoad(&" + parts[i] + ")"
		}
	}
	wordsT, words := wordsType(wordsIn(t.element)), parts[0]
	if a.parts > 1 {
		words = fmt.Sprintf("%s(%s)", em.typeName(wordsT), strings.Join(parts, ", "))
	}
	a.line("return %s;", em.bitcast(t.element, wordsT, words))
	return a.finish("load", ") -> "+em.typeName(t.element))
}

// storer returns the function (index, element).
func (em *emitter) storer(t *tensor) string {
	a := em.accessor(t)
	a.line("let words = %s;", em.bitcast(wordsType(wordsIn(t.element)), t.element, "value"))
	width := wordsIn(t.bindingElement)
	for i := range a.parts {
		words := "words"
		if a.parts > 1 {
			words += "." + printer.ComponentNames[i*width:(i+1)*width]
		}
		a.store(a.part(i), words)
	}
	return a.finish("store", fmt.Sprintf(", value: %s)", em.typeName(t.element)))
}

// componentStorer returns the function (index, component, scalar). It leaves
// the other components alone, since other invocations may own them.
func (em *emitter) componentStorer(t *tensor) string {
	a := em.accessor(t)
	place := a.binding + "[at + component]"
	if width := wordsIn(t.bindingElement); width > 1 {
		place = fmt.Sprintf("%s[at + component / %du][component %% %[2]du]", a.binding, width)
	}
	scalar, _ := ir.Components(t.element)
	a.store(place, em.bitcast(ir.U32, scalar, "value"))
	return a.finish("store_component", fmt.Sprintf(", component: u32, value: %s)", scalar))
}

// signedAtomic returns the function that applies an atomic built-in to an
// atomic<i32> in a binding of atomic<u32>. It takes an index for the pointer.
func (em *emitter) signedAtomic(t *tensor, builtin string) string {
	a := em.accessor(t)
	switch builtin {
	case "atomicLoad":
		a.line("return bitcast<i32>(atomicLoad(&%s));", a.part(0))
		return a.finish(builtin, ") -> i32")
	case "atomicStore":
		a.store(a.part(0), "bitcast<u32>(value)")
		return a.finish(builtin, ", value: i32)")
	case "atomicMax", "atomicMin":
		// Only these two depend on the sign.
		choose := strings.ToLower(strings.TrimPrefix(builtin, "atomic"))
		a.line("var old: u32;")
		a.line("loop {")
		a.line("    old = atomicLoad(&%s);", a.part(0))
		a.line("    let chosen = bitcast<u32>(%s(bitcast<i32>(old), value));", choose)
		a.line("    if atomicCompareExchangeWeak(&%s, old, chosen).exchanged { break; }", a.part(0))
		a.line("}")
		a.line("return bitcast<i32>(old);")
	default:
		a.line("return bitcast<i32>(%s(&%s, bitcast<u32>(value)));", builtin, a.part(0))
	}
	return a.finish(builtin, ", value: i32) -> i32")
}

// recastStore returns the call that stores into place, if that is in a recast tensor.
func (em *emitter) recastStore(place, value ir.Expr) (code, bool) {
	if t, index := em.tensorElement(place); t != nil && t.recast() {
		return call(em.storer(t), em.unsigned(index), em.expr(value)), true
	}
	if component, ok := place.(*ir.Index); ok {
		if t, index := em.tensorElement(component.Base); t != nil && t.recast() {
			return call(em.componentStorer(t), em.unsigned(index), em.unsigned(component.Index), em.expr(value)), true
		}
	}
	return code{}, false
}
