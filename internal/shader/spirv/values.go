package spirv

import (
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/weft/weft/internal/shader/ir"
)

// value is the result of an instruction.
type value struct {
	id  id
	typ ir.Type
}

// constant is the components of a constant scalar or vector, as in ir.Literal. Other constants have none.
type constant []uint32

func ids(values []value) []id {
	result := make([]id, len(values))
	for i, v := range values {
		result[i] = v.id
	}
	return result
}

func (e *emitter) isConstant(v value) bool {
	_, ok := e.constants[v.id]
	return ok
}

// known returns the bits of a constant scalar.
func (e *emitter) known(v value) (bits uint32, ok bool) {
	if components := e.constants[v.id]; len(components) == 1 {
		return components[0], true
	}
	return 0, false
}

// always reports whether v is a constant scalar or vector whose components all pass a test.
func (e *emitter) always(v value, test func(bits uint32) bool) bool {
	components := e.constants[v.id]
	fails := func(bits uint32) bool { return !test(bits) }
	return len(components) > 0 && !slices.ContainsFunc(components, fails)
}

func (e *emitter) literal(t ir.Scalar, bits uint32) value {
	var result id
	switch {
	case t == ir.Bool && bits == 0:
		result = e.internConstant(opConstantFalse, e.typeID(t))
	case t == ir.Bool:
		result = e.internConstant(opConstantTrue, e.typeID(t))
	case t == ir.F16:
		half := float16.Fromfloat32(math.Float32frombits(bits))
		result = e.internConstant(opConstant, e.typeID(t), uint32(half.Bits()))
	default:
		result = e.internConstant(opConstant, e.typeID(t), bits)
	}
	e.constants[result] = constant{bits}
	return value{result, t}
}

// word returns a u32 constant.
func (e *emitter) word(n uint32) id { return e.literal(ir.U32, n).id }

// number returns a scalar, a vector or a fragment that is filled with n.
func (e *emitter) number(t ir.Type, n float64) value {
	bits := uint32(int64(n))
	if isFloat(t) {
		bits = math.Float32bits(float32(n))
	}
	return e.fill(t, e.literal(scalarOf(t), bits))
}

// fill returns a scalar, a vector or a fragment that is filled with a scalar.
func (e *emitter) fill(t ir.Type, scalar value) value {
	switch t := t.(type) {
	case ir.Vector:
		return e.composite(t, slices.Repeat([]value{scalar}, t.Len))
	case ir.Fragment:
		return e.composite(t, []value{scalar})
	}
	return scalar
}

func (e *emitter) zero(t ir.Type) value {
	switch {
	case scalarOf(t) != 0:
		return e.number(t, 0)
	case holdsFragment(t):
		// glslang never makes a null matrix, so drivers may not expect one.
		var parts []value
		for _, part := range partTypes(t) {
			parts = append(parts, e.zero(part))
		}
		return e.composite(t, parts)
	}
	result := e.internConstant(opConstantNull, e.typeID(t))
	e.constants[result] = nil
	return value{result, t}
}

// composite joins parts into a value, which is a constant if they all are.
func (e *emitter) composite(t ir.Type, parts []value) value {
	if slices.ContainsFunc(parts, func(part value) bool { return !e.isConstant(part) }) {
		return e.op(opCompositeConstruct, t, ids(parts)...)
	}
	var components constant
	operands := ids(parts)
	if vector, ok := t.(ir.Vector); ok {
		// A constant vector cannot be made of shorter vectors.
		operands = nil
		for _, part := range parts {
			components = append(components, e.constants[part.id]...)
		}
		for _, bits := range components {
			operands = append(operands, e.literal(vector.Elem, bits).id)
		}
	}
	result := e.internConstant(opConstantComposite, e.typeID(t), operands...)
	e.constants[result] = components
	return value{result, t}
}
