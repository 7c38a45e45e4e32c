package check

import (
	"slices"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/syntax"
)

// maxWorkgroupSide is far above any device's limit, which the HAL checks.
const maxWorkgroupSide = 1 << 16

var vec3u = ir.Vector{Elem: ir.U32, Len: 3}

var inputTypes = map[ir.Input]ir.Type{
	ir.LocalInvocationID:    vec3u,
	ir.LocalInvocationIndex: ir.U32,
	ir.GlobalInvocationID:   vec3u,
	ir.WorkgroupID:          vec3u,
	ir.NumWorkgroups:        vec3u,
	ir.SubgroupInvocationID: ir.U32,
	ir.SubgroupSize:         ir.U32,
	ir.SubgroupID:           ir.U32,
	ir.NumSubgroups:         ir.U32,
}

// entry is the entry point being built.
type entry struct {
	*ir.Function
	workgroupSize [3]int
	declared      []ir.Input
	gridBase      *ir.Variable
}

// entryParam is a parameter as the source declares it: one input, or a struct of them.
type entryParam struct {
	value  *ir.Value
	local  *local
	inputs []ir.Input
}

func (c *checker) entryPoint() (*ir.Function, [3]int) {
	decl := c.entryDecl()
	if decl.Result != nil {
		panic(failure(decl.Result.Pos(), "the entry point cannot return a value"))
	}
	e := &entry{Function: &ir.Function{Pos: decl.Pos(), Name: decl.Name}, workgroupSize: c.workgroupSize(decl)}

	b := newBody(nil)
	var params []entryParam
	for _, field := range surviving(c, decl.Params) {
		t := c.typ(field.Type)
		param := entryParam{inputs: c.inputs(e, field, t)}
		param.value, param.local = b.declareValue(field.Ident, t)
		params = append(params, param)
	}
	statements := c.functionBody(b, decl)
	for _, param := range params {
		if param.local.used { // an unused input must not ask anything of the device
			c.bind(e, param)
		}
	}
	e.Body = append(e.Body, statements...)
	return e.Function, e.workgroupSize
}

func (c *checker) entryDecl() *syntax.Func {
	entries := surviving(c, c.file.Entries)
	switch {
	case len(entries) == 0:
		panic(failure(ir.Pos{File: c.file.Path, Line: 1, Column: 1}, "the file has no @compute function"))
	case len(entries) > 1:
		panic(failure(entries[1].Pos(), "a kernel has one entry point, and %s is already that", entries[0].Name))
	}
	c.survivor(entries[0].Pos(), c.file, entries[0].Name) // refuses a second declaration of the name
	return entries[0]
}

func (c *checker) workgroupSize(decl *syntax.Func) [3]int {
	attribute := decl.Attributes.Find("workgroup_size")
	if attribute == nil {
		panic(failure(decl.Pos(), "the entry point needs a @workgroup_size"))
	}
	size := [3]int{1, 1, 1}
	for i, arg := range attribute.Args {
		size[i] = c.size(arg, "a workgroup size", maxWorkgroupSide)
	}
	return size
}

// inputs checks a parameter of the entry point, and returns its input or those of its fields.
func (c *checker) inputs(e *entry, param *syntax.Field, t ir.Type) []ir.Input {
	record, ok := t.(*ir.Struct)
	if !ok || param.Attributes.Find("builtin") != nil {
		return []ir.Input{e.declareInput(param, t)}
	}
	var inputs []ir.Input
	for i, field := range c.structs[record].fields {
		inputs = append(inputs, e.declareInput(field, record.Fields[i].Type))
	}
	return inputs
}

func (e *entry) declareInput(field *syntax.Field, t ir.Type) ir.Input {
	attribute := field.Attributes.Find("builtin")
	if attribute == nil {
		panic(failure(field.Pos(), "the input %s needs a @builtin", field.Name))
	}
	input := ir.Input(enumerant(attribute.Args[0]))
	switch want := inputTypes[input]; {
	case want == nil:
		panic(failure(attribute.Args[0].Pos(), "expected a built-in input of a compute kernel"))
	case want != t:
		panic(failure(field.Type.Pos(), "%s is %s, not %s", input, want, t))
	case slices.Contains(e.declared, input):
		panic(failure(attribute.Pos(), "%s is already an input", input))
	}
	e.declared = append(e.declared, input)
	return input
}

// bind makes a parameter an input of the entry point, or else a let computed from inputs.
func (c *checker) bind(e *entry, param entryParam) {
	var init ir.Expr
	switch record, isStruct := param.value.Type.(*ir.Struct); {
	case isStruct:
		whole := &ir.Construct{Typed: typed(record)}
		for _, input := range param.inputs {
			whole.Args = append(whole.Args, c.readInput(e, input))
		}
		init = whole
	case c.dependsOnPiece(param.inputs[0]):
		init = c.readInput(e, param.inputs[0])
	default:
		param.value.Input = param.inputs[0]
		e.Params = append(e.Params, param.value)
		return
	}
	e.Body = append(e.Body, &ir.Let{Value: param.value, Init: init})
}

func (c *checker) dependsOnPiece(input ir.Input) bool {
	return c.config.SplitGrid && (input == ir.WorkgroupID || input == ir.GlobalInvocationID || input == ir.NumWorkgroups)
}

// readInput returns an input as it would be if the grid ran in one piece.
func (c *checker) readInput(e *entry, input ir.Input) ir.Expr {
	if c.dependsOnPiece(input) && input == ir.NumWorkgroups {
		return loadOf(c.param(e.Pos, ir.GridSizeParam, vec3u))
	}
	raw := &ir.Value{Name: string(input), Type: inputTypes[input], Input: input}
	e.Params = append(e.Params, raw)
	if !c.dependsOnPiece(input) {
		return &ir.Use{Value: raw}
	}

	if e.gridBase == nil {
		e.gridBase = c.param(e.Pos, ir.GridBaseParam, vec3u)
	}
	base := loadOf(e.gridBase)
	if input == ir.GlobalInvocationID {
		var size constant
		for _, side := range e.workgroupSize {
			size.parts = append(size.parts, constant{integer: int64(side)})
		}
		base = &ir.Binary{Typed: typed(vec3u), Op: "*", Left: base, Right: constantExpr(size, vec3u)}
	}
	return &ir.Binary{Typed: typed(vec3u), Op: "+", Left: &ir.Use{Value: raw}, Right: base}
}
