package spirv

import "github.com/weft/weft/internal/shader/ir"

func barrier(scope, memory uint32) builtinFunc {
	return func(e *emitter, _ *ir.Builtin) value {
		if scope == scopeSubgroup {
			e.require(capabilityGroupNonUniform)
		}
		if memory == semanticsUniformMemory {
			e.usesStorageBarrier = true
		}
		e.do(opControlBarrier, e.word(scope), e.word(scope), e.word(semanticsAcquireRelease|memory))
		return value{}
	}
}

var atomics = map[string]byScalar[opcode]{
	"atomicLoad":     {signed: opAtomicLoad, unsigned: opAtomicLoad},
	"atomicStore":    {signed: opAtomicStore, unsigned: opAtomicStore},
	"atomicExchange": {signed: opAtomicExchange, unsigned: opAtomicExchange},
	"atomicAdd":      {signed: opAtomicIAdd, unsigned: opAtomicIAdd},
	"atomicSub":      {signed: opAtomicISub, unsigned: opAtomicISub},
	"atomicMin":      {signed: opAtomicSMin, unsigned: opAtomicUMin},
	"atomicMax":      {signed: opAtomicSMax, unsigned: opAtomicUMax},
	"atomicAnd":      {signed: opAtomicAnd, unsigned: opAtomicAnd},
	"atomicOr":       {signed: opAtomicOr, unsigned: opAtomicOr},
	"atomicXor":      {signed: opAtomicXor, unsigned: opAtomicXor},
}

func (e *emitter) atomic(call *ir.Builtin) value {
	target := e.pointee(call.Args[0])
	scope := uint32(scopeDevice)
	switch {
	case target.space == ir.WorkgroupSpace:
		scope = scopeWorkgroup
	case e.vulkanMemoryModel:
		scope = scopeQueueFamily // the device scope would need one more feature
	}
	operands := []uint32{e.pointer(target), e.word(scope), e.word(semanticsRelaxed)}
	operands = append(operands, ids(e.exprs(call.Args[1:]))...)

	element := target.typ.(ir.Atomic).Elem
	op := atomics[call.Name].of(element)
	if op == opAtomicStore {
		e.do(op, operands...)
		return value{}
	}
	return e.op(op, element, operands...)
}

// fragmentAlignment is what the language asks of a matrix's start and stride, in bytes.
const fragmentAlignment = 16

// loadFragment emits subgroupMatrixLoad(&array, offset, column_major, stride).
func (e *emitter) loadFragment(call *ir.Builtin) value {
	start := e.fragmentStart(call)
	operands := []uint32{e.pointer(start), e.fragmentLayout(call.Args[2]), e.expr(call.Args[3]).id}
	access := e.memoryOperands(start, fragmentAlignment, accessMakePointerVisible)
	return e.op(opCooperativeMatrixLoadKHR, call.Type(), append(operands, access...)...)
}

// storeFragment emits subgroupMatrixStore(&array, offset, value, column_major, stride).
func (e *emitter) storeFragment(call *ir.Builtin) value {
	start := e.fragmentStart(call)
	operands := []uint32{e.pointer(start), e.expr(call.Args[2]).id, e.fragmentLayout(call.Args[3]), e.expr(call.Args[4]).id}
	access := e.memoryOperands(start, fragmentAlignment, accessMakePointerAvailable)
	e.do(opCooperativeMatrixStoreKHR, append(operands, access...)...)
	return value{}
}

// fragmentStart returns the array element at which a matrix starts. The stride counts elements of its type.
func (e *emitter) fragmentStart(call *ir.Builtin) place {
	array := e.pointee(call.Args[0])
	return array.part(e.expr(call.Args[1]).id, array.typ.(ir.Array).Elem)
}

func (e *emitter) fragmentLayout(columnMajor ir.Expr) id {
	bits, ok := e.known(e.expr(columnMajor))
	switch {
	case !ok:
		return e.unsupported("a matrix layout that is not a constant").id
	case bits != 0:
		return e.word(layoutColumnMajorKHR)
	}
	return e.word(layoutRowMajorKHR)
}
