package spirv

import "github.com/weft/weft/internal/shader/ir"

// builtinFunc emits a call of a built-in function.
type builtinFunc func(e *emitter, call *ir.Builtin) value

// formula computes a result of type t from evaluated arguments.
type formula func(e *emitter, t ir.Type, args []value) value

func (e *emitter) builtin(call *ir.Builtin) value {
	if compute := lookupFormula(call.Name); compute != nil {
		return compute(e, call.Type(), e.exprs(call.Args))
	}
	if emit := lookupMemoryBuiltin(call.Name); emit != nil {
		return emit(e, call)
	}
	e.fail(ir.Errorf(call.Pos, "SPIR-V has no form for %s", call.Name))
	return value{}
}

func lookupFormula(name string) formula {
	for _, group := range []map[string]formula{numericFormulas, bitFormulas, subgroupFormulas} {
		if compute, ok := group[name]; ok {
			return compute
		}
	}
	return nil
}

// lookupMemoryBuiltin finds the functions that take a pointer or order accesses.
func lookupMemoryBuiltin(name string) builtinFunc {
	switch name {
	case "workgroupBarrier":
		return barrier(scopeWorkgroup, semanticsWorkgroupMemory)
	case "storageBarrier":
		return barrier(scopeWorkgroup, semanticsUniformMemory)
	case "subgroupBarrier":
		return barrier(scopeSubgroup, semanticsWorkgroupMemory)
	case "subgroupMatrixLoad":
		return (*emitter).loadFragment
	case "subgroupMatrixStore":
		return (*emitter).storeFragment
	}
	if _, ok := atomics[name]; ok {
		return (*emitter).atomic
	}
	return nil
}

// instruction is the formula that is one core instruction.
func instruction(op opcode) formula {
	return func(e *emitter, t ir.Type, args []value) value {
		return e.op(op, t, ids(args)...)
	}
}

// glsl is the formula that is one extended instruction.
func glsl(op extended) formula {
	return func(e *emitter, t ir.Type, args []value) value {
		return e.extended(op, t, args...)
	}
}

// glslByScalar is the formula that is an extended instruction for each scalar type, or else the identity.
func glslByScalar(choices byScalar[extended]) formula {
	return func(e *emitter, t ir.Type, args []value) value {
		if op := choices.of(t); op != 0 {
			return e.extended(op, t, args...)
		}
		return args[0]
	}
}

func (e *emitter) extended(op extended, t ir.Type, args ...value) value {
	return e.op(opExtInst, t, append([]uint32{e.glsl, uint32(op)}, ids(args)...)...)
}
