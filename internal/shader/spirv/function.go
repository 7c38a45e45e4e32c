package spirv

import (
	"slices"

	"github.com/weft/weft/internal/shader/ir"
)

// function is the state of the function being emitted.
type function struct {
	source *ir.Function

	// The first block starts with locals and then prologue, and both grow while body is written.
	locals, prologue, body section

	values    map[*ir.Value]value
	arguments map[int]id   // members of an indirect argument block that prologue has read
	tables    map[id]place // constants that prologue has put in variables

	block    id          // the open block, or 0 where no path leads
	targeted map[id]bool // blocks that some branch leads to

	breakTo, continueTo id
}

func (e *emitter) emitFunction(source *ir.Function) {
	firstBlock := e.newID()
	e.fn = &function{
		source:    source,
		values:    map[*ir.Value]value{},
		arguments: map[int]id{},
		tables:    map[id]place{},
		block:     firstBlock,
		targeted:  map[id]bool{},
	}
	if source == e.module.Entry {
		e.emitSignature(nil)
		e.emitStartup()
	} else {
		e.emitSignature(source.Params)
	}

	e.statements(source.Body)
	if source.Result == nil {
		e.terminate(opReturn)
	} else {
		e.terminate(opUnreachable)
	}

	e.add(&e.definitions, opLabel, firstBlock)
	e.definitions = append(e.definitions, slices.Concat(e.fn.locals, e.fn.prologue, e.fn.body)...)
	e.add(&e.definitions, opFunctionEnd)
}

func (e *emitter) emitSignature(params []*ir.Value) {
	source := e.fn.source
	types := []id{e.typeID(source.Result)}
	for _, param := range params {
		types = append(types, e.typeID(param.Type))
	}
	e.functions[source] = e.result(&e.definitions, opFunction, types[0], noControl, e.internType(opTypeFunction, types...))
	e.name(e.functions[source], source.Name)
	for _, param := range params {
		e.bind(param, value{e.result(&e.definitions, opFunctionParameter, e.typeID(param.Type)), param.Type})
	}
}

// emitStartup reads the entry point's inputs and sets the private variables.
func (e *emitter) emitStartup() {
	for _, param := range e.module.Entry.Params {
		e.bind(param, e.input(param.Input, param.Type))
	}
	for _, v := range e.module.Globals {
		if v.Space == ir.PrivateSpace {
			e.initialize(e.variablePlace(v), v.Init)
		}
	}
}

func (e *emitter) bind(name *ir.Value, v value) {
	e.fn.values[name] = v
	if !e.isConstant(v) {
		e.name(v.id, name.Name)
	}
}

// local declares a function variable.
func (e *emitter) local(name string, t ir.Type) place {
	variable := e.result(&e.fn.locals, opVariable, e.pointerType(classFunction, e.typeID(t)), classFunction)
	e.name(variable, name)
	return place{root: variable, space: ir.FunctionSpace, typ: t}
}

// result adds an instruction that has a result to a section.
func (e *emitter) result(to *section, op opcode, typ id, operands ...uint32) id {
	result := e.newID()
	e.add(to, op, append([]uint32{typ, result}, operands...)...)
	return result
}

// op adds an instruction that has a result to the open block.
func (e *emitter) op(op opcode, t ir.Type, operands ...uint32) value {
	return value{e.result(&e.fn.body, op, e.typeID(t), operands...), t}
}

// do adds an instruction without a result to the open block.
func (e *emitter) do(op opcode, operands ...uint32) {
	e.add(&e.fn.body, op, operands...)
}

// terminate closes the open block, if there is one.
func (e *emitter) terminate(op opcode, operands ...uint32) {
	if e.fn.block != 0 {
		e.do(op, operands...)
		e.fn.block = 0
	}
}

func (e *emitter) branch(to id) {
	if e.fn.block != 0 {
		e.fn.targeted[to] = true
		e.terminate(opBranch, to)
	}
}

func (e *emitter) branchIf(condition value, then, otherwise id) {
	e.fn.targeted[then], e.fn.targeted[otherwise] = true, true
	e.terminate(opBranchConditional, condition.id, then, otherwise)
}

func (e *emitter) open(block id) {
	e.do(opLabel, block)
	e.fn.block = block
}

// openMerge opens the block after a construct, which must exist even if every path has left by another way.
func (e *emitter) openMerge(block id) {
	e.open(block)
	if !e.fn.targeted[block] {
		e.terminate(opUnreachable)
	}
}

// choose emits a selection. Either arm may be nil.
func (e *emitter) choose(condition value, then, otherwise func()) {
	merge := e.newID()
	arms, blocks := [2]func(){then, otherwise}, [2]id{merge, merge}
	for i, arm := range arms {
		if arm != nil {
			blocks[i] = e.newID()
		}
	}
	e.do(opSelectionMerge, merge, noControl)
	e.branchIf(condition, blocks[0], blocks[1])
	for i, arm := range arms {
		if arm != nil {
			e.open(blocks[i])
			arm()
			e.branch(merge)
		}
	}
	e.openMerge(merge)
}
