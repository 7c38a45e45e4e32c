package spirv

import "github.com/weft/weft/internal/shader/ir"

const (
	addressBytes   = 8
	componentBytes = 4
)

// argumentBlock is the struct through which the host passes tensors and parameters.
type argumentBlock struct {
	members  []argumentMember
	first    map[*ir.Variable]int // a variable's first member
	flat     map[*ir.Variable]id  // the type of a vector tensor's address when it is taken as scalars
	bytes    int
	indirect bool

	typ           id
	pushConstants id
}

// argumentMember is a tensor's address or one component of a parameter. A
// vector is split because SPIR-V would align it.
type argumentMember struct {
	name         string
	typ          id
	offset, size int
}

func (b *argumentBlock) add(name string, typ id, size int) {
	b.members = append(b.members, argumentMember{name: name, typ: typ, offset: b.bytes, size: size})
	b.bytes += size
}

func (e *emitter) declareArguments() {
	block := &e.arguments
	block.first, block.flat = map[*ir.Variable]int{}, map[*ir.Variable]id{}
	for _, tensor := range e.module.Tensors {
		block.first[tensor] = len(block.members)
		block.add(tensor.Name, e.declareTensor(tensor, tensor.Type.(ir.Array).Elem), addressBytes)
	}
	for _, param := range e.module.Params {
		block.first[param] = len(block.members)
		scalar, count := ir.Components(param.Type)
		for i := range count {
			name := param.Name
			if count > 1 {
				name += "_" + "xyzw"[i:i+1]
			}
			block.add(name, e.typeID(scalar), componentBytes)
		}
	}
	if len(block.members) == 0 {
		return
	}

	block.typ = e.declareBlock("Arguments", block.members...)
	block.indirect = block.bytes > e.options.PushConstantBytes
	pushed := block.typ
	if block.indirect {
		for i := range block.members {
			e.decorateMember(block.typ, i, decorationNonWritable)
		}
		address := e.pointerType(classPhysicalStorageBuffer, block.typ)
		pushed = e.declareBlock("ArgumentsAddress", argumentMember{name: "address", typ: address})
	}
	block.pushConstants = e.global("arguments", classPushConstant, pushed)
}

// declareTensor returns the type of a tensor's address: a pointer to a block that holds an unsized array.
func (e *emitter) declareTensor(tensor *ir.Variable, element ir.Type) id {
	if scalarOf(element) == ir.F16 {
		e.require(capabilityStorageBuffer16BitAccess)
	}
	stride, _ := ir.Layout(element)
	array := e.newType(opTypeRuntimeArray, e.typeID(element))
	e.decorate(array, decorationArrayStride, uint32(stride))

	block := e.declareBlock(tensor.Name, argumentMember{name: "elements", typ: array})
	switch {
	case !tensor.Writable:
		e.decorateMember(block, 0, decorationNonWritable)
	case e.coherentTensors && !e.vulkanMemoryModel:
		e.decorateMember(block, 0, decorationCoherent)
	}
	return e.pointerType(classPhysicalStorageBuffer, block)
}

func (e *emitter) declareBlock(name string, members ...argumentMember) id {
	types := make([]id, len(members))
	for i, member := range members {
		types[i] = member.typ
	}
	block := e.newType(opTypeStruct, types...)
	e.name(block, name)
	e.decorate(block, decorationBlock)
	for i, member := range members {
		e.nameMember(block, i, member.name)
		e.decorateMember(block, i, decorationOffset, uint32(member.offset))
	}
	return block
}

// tensorAddress returns the pointer to a tensor's block.
func (e *emitter) tensorAddress(tensor *ir.Variable) id {
	return e.argument(e.arguments.first[tensor])
}

// flatAddress returns the pointer to a tensor of vectors as one to a block of scalars.
func (e *emitter) flatAddress(tensor *ir.Variable, scalar ir.Scalar) id {
	flat := e.arguments.flat
	if _, ok := flat[tensor]; !ok {
		flat[tensor] = e.declareTensor(tensor, scalar)
	}
	return e.result(&e.fn.body, opBitcast, flat[tensor], e.tensorAddress(tensor))
}

func (e *emitter) param(param *ir.Variable) value {
	scalar, count := ir.Components(param.Type)
	components := make([]value, count)
	for i := range components {
		components[i] = value{e.argument(e.arguments.first[param] + i), scalar}
	}
	if count == 1 {
		return components[0]
	}
	return e.composite(param.Type, components)
}

// argument reads a member of the block. Push constants cost nothing to read at
// each use. An indirect block is memory, so a function reads it once, at its start.
func (e *emitter) argument(index int) id {
	block, member := &e.arguments, e.arguments.members[index]
	if !block.indirect {
		return e.pushConstant(&e.fn.body, index, member.typ)
	}
	if _, ok := e.fn.arguments[index]; !ok {
		prologue := &e.fn.prologue
		address := e.pushConstant(prologue, 0, e.pointerType(classPhysicalStorageBuffer, block.typ))
		pointerType := e.pointerType(classPhysicalStorageBuffer, member.typ)
		pointer := e.result(prologue, opAccessChain, pointerType, address, e.word(uint32(index)))
		e.fn.arguments[index] = e.result(prologue, opLoad, member.typ, pointer, accessAligned, uint32(member.size))
	}
	return e.fn.arguments[index]
}

func (e *emitter) pushConstant(to *section, index int, typ id) id {
	pointerType := e.pointerType(classPushConstant, typ)
	pointer := e.result(to, opAccessChain, pointerType, e.arguments.pushConstants, e.word(uint32(index)))
	return e.result(to, opLoad, typ, pointer)
}

var inputBuiltIns = map[ir.Input]uint32{
	ir.LocalInvocationID:    builtInLocalInvocationID,
	ir.LocalInvocationIndex: builtInLocalInvocationIndex,
	ir.GlobalInvocationID:   builtInGlobalInvocationID,
	ir.WorkgroupID:          builtInWorkgroupID,
	ir.NumWorkgroups:        builtInNumWorkgroups,
	ir.SubgroupInvocationID: builtInSubgroupLocalInvocationID,
	ir.SubgroupSize:         builtInSubgroupSize,
	ir.SubgroupID:           builtInSubgroupID,
	ir.NumSubgroups:         builtInNumSubgroups,
}

// input reads a built-in input, and declares it on its first use.
func (e *emitter) input(input ir.Input, t ir.Type) value {
	builtIn, ok := inputBuiltIns[input]
	if !ok {
		return e.unsupported("the input %q", input)
	}
	switch input {
	case ir.SubgroupInvocationID, ir.SubgroupSize, ir.SubgroupID, ir.NumSubgroups:
		e.require(capabilityGroupNonUniform)
	}
	if _, ok := e.inputs[input]; !ok {
		e.inputs[input] = e.global(string(input), classInput, e.typeID(t))
		e.decorate(e.inputs[input], decorationBuiltIn, builtIn)
	}
	return e.op(opLoad, t, e.inputs[input])
}
