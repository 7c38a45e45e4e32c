package msl

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/printer"
)

// binding is the tensors that one buffer argument leads to.
type binding []*ir.Variable

func (b binding) isShared() bool { return len(b) > 1 }

func groupTensors(tensors []*ir.Variable, numbers []int) ([]binding, error) {
	if numbers != nil && len(numbers) != len(tensors) {
		return nil, errs.Invalid("there are %d bindings for %d tensors", len(numbers), len(tensors))
	}
	var bindings []binding
	for i, tensor := range tensors {
		number := i
		if numbers != nil {
			number = numbers[i]
		}
		if number < 0 || number > len(bindings) {
			return nil, errs.Invalid("tensor %s has binding %d, and the next new one is %d", tensor.Name, number, len(bindings))
		}
		if number == len(bindings) {
			bindings = append(bindings, nil)
		}
		bindings[number] = append(bindings[number], tensor)
	}
	if len(bindings) > MaxBindings {
		return nil, errs.Unsupported("the kernel has %d bindings, and Metal takes %d", len(bindings), MaxBindings)
	}
	return bindings, nil
}

// params is the struct in buffer 0.
type params struct {
	name        string
	declaration string                  // as a function's parameter, or empty if there is no such struct
	words       map[*ir.Variable]string // the field for a parameter, or for a tensor's offset
}

func (em *emitter) declareParams() {
	block, variables := &ir.Struct{}, slices.Clone(em.module.Params)
	for _, v := range variables {
		block.Fields = append(block.Fields, ir.Field{Name: v.Name, Type: v.Type})
	}
	for _, v := range em.module.Tensors {
		if slices.ContainsFunc(em.bindings, func(b binding) bool { return b.isShared() && slices.Contains(b, v) }) {
			variables = append(variables, v)
			block.Fields = append(block.Fields, ir.Field{Name: v.Name + "_offset", Type: ir.U32})
		}
	}
	if len(variables) == 0 {
		return
	}

	typeName, name := em.names.Global("Params"), em.names.Global("params")
	em.params = params{name, fmt.Sprintf("constant %s& %s", typeName, name), map[*ir.Variable]string{}}
	em.Line("struct %s {", typeName)
	for i, field := range em.names.Fields(block) {
		em.params.words[variables[i]] = name + "." + field
		if _, isVector := block.Fields[i].Type.(ir.Vector); isVector {
			em.Line("    packed_%s %s;", em.typeName(block.Fields[i].Type), field)
		} else {
			em.Line("    %s %s;", em.typeName(block.Fields[i].Type), field)
		}
	}
	em.Line("};")
}

func (em *emitter) param(v *ir.Variable) code {
	field := code{Text: em.params.words[v]}
	if _, isPacked := v.Type.(ir.Vector); isPacked {
		return em.convert(v.Type, field)
	}
	return field
}

// bufferArguments returns the kernel function's buffers, and the statements that find the tensors within shared ones.
func (em *emitter) bufferArguments() (arguments, prologue []string) {
	if em.params.declaration != "" {
		arguments = append(arguments, em.params.declaration+" [[buffer(0)]]")
	}
	for i, b := range em.bindings {
		slot := i + 1
		if !b.isShared() {
			arguments = append(arguments, fmt.Sprintf("%s [[buffer(%d)]]", em.passed(b[0]), slot))
			continue
		}
		name := em.names.Declare(&em.bindings[i], fmt.Sprint("buffer", slot))
		writable := slices.ContainsFunc(b, func(v *ir.Variable) bool { return v.Writable })
		arguments = append(arguments, fmt.Sprintf("%s %s [[buffer(%d)]]", devicePointer("uchar", writable), name, slot))
		for _, v := range b {
			start := reinterpret(em.tensorType(v), printer.Primary("%s + %s", name, em.params.words[v]))
			prologue = append(prologue, fmt.Sprintf("%s = %s;", em.passed(v), start))
		}
	}
	return arguments, prologue
}

func (em *emitter) tensorType(v *ir.Variable) string {
	return devicePointer(em.typeName(v.Type.(ir.Array).Elem), v.Writable)
}

func devicePointer(element string, writable bool) string {
	if writable {
		return "device " + element + "*"
	}
	return "device const " + element + "*"
}

// inputAttributes has Metal's name for each built-in input.
var inputAttributes = map[ir.Input]string{
	ir.LocalInvocationID:    "thread_position_in_threadgroup",
	ir.LocalInvocationIndex: "thread_index_in_threadgroup",
	ir.GlobalInvocationID:   "thread_position_in_grid",
	ir.WorkgroupID:          "threadgroup_position_in_grid",
	ir.NumWorkgroups:        "threadgroups_per_grid",
	ir.SubgroupInvocationID: "thread_index_in_simdgroup",
	ir.SubgroupSize:         "threads_per_simdgroup",
	ir.SubgroupID:           "simdgroup_index_in_threadgroup",
	ir.NumSubgroups:         "simdgroups_per_threadgroup",
}
