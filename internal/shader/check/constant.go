package check

import (
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/weft/weft/internal/shader/ir"
)

// constant is a value known while compiling. Its type is kept beside it, and
// the zero constant is the zero of every type.
type constant struct {
	integer int64 // also 0 or 1 for a bool
	float   float64
	parts   []constant // of a vector, an array or a struct; nil if all are zero
}

func boolean(b bool) constant {
	if b {
		return constant{integer: 1}
	}
	return constant{}
}

func (v constant) isTrue() bool { return v.integer != 0 }

func (v constant) part(i int) constant {
	if v.parts == nil {
		return constant{}
	}
	return v.parts[i]
}

// number returns a scalar of type t as a float64.
func (v constant) number(t ir.Scalar) float64 {
	if floats.has(t) {
		return v.float
	}
	return float64(v.integer)
}

// fitInteger checks that n is in the range of t.
func fitInteger(n int64, t ir.Scalar) (constant, error) {
	if t == ir.I32 && n != int64(int32(n)) || t == ir.U32 && n != int64(uint32(n)) {
		return constant{}, fmt.Errorf("%d does not fit in %s", n, t)
	}
	return constant{integer: n}, nil
}

// fitFloat rounds x to t, and checks that it stays finite.
func fitFloat(x float64, t ir.Scalar) (constant, error) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return constant{}, fmt.Errorf("a constant must be finite, and this one is %v", x)
	}
	rounded, largest := x, math.MaxFloat64
	switch t {
	case ir.F32:
		rounded, largest = roundFloat(x, 24, -149), math.MaxFloat32
	case ir.F16:
		rounded, largest = roundFloat(x, 11, -24), 65504
	}
	if math.Abs(rounded) > largest {
		return constant{}, fmt.Errorf("%v does not fit in %s", x, t)
	}
	return constant{float: rounded}, nil
}

// roundFloat rounds to a number of significant bits, the last of which is worth at least 2^minExponent.
func roundFloat(x float64, precision, minExponent int) float64 {
	_, exponent := math.Frexp(x)
	unit := max(exponent-precision, minExponent)
	return math.Ldexp(math.RoundToEven(math.Ldexp(x, -unit)), unit)
}

// convertScalar converts as the constructor of the type to does.
func convertScalar(v constant, from, to ir.Scalar) (constant, error) {
	switch {
	case to == ir.Bool:
		return boolean(v.number(from) != 0), nil
	case floats.has(to):
		return fitFloat(v.number(from), to)
	case floats.has(from):
		return constant{integer: saturate(v.float, from, to)}, nil
	case from == abstractInt:
		return fitInteger(v.integer, to)
	}
	return fromBits(uint32(v.integer), to), nil
}

// saturate truncates x to the nearest integer that both types can hold.
func saturate(x float64, from, to ir.Scalar) int64 {
	low, high := float64(math.MinInt32), float64(math.MaxInt32)
	if to == ir.U32 {
		low, high = 0, math.MaxUint32
	}
	if from == ir.F32 {
		high = float64(math.Nextafter32(float32(high+1), 0))
	}
	return int64(min(max(x, low), high))
}

// bits returns a concrete scalar as it lies in memory.
func (v constant) bits(t ir.Scalar) uint32 {
	switch t {
	case ir.F32:
		return math.Float32bits(float32(v.float))
	case ir.F16:
		return uint32(float16.Fromfloat32(float32(v.float)).Bits())
	}
	return uint32(v.integer)
}

// fromBits undoes bits. A float may come out infinite or NaN.
func fromBits(bits uint32, t ir.Scalar) constant {
	switch t {
	case ir.F32:
		return constant{float: float64(math.Float32frombits(bits))}
	case ir.F16:
		return constant{float: float64(float16.Frombits(uint16(bits)).Float32())}
	case ir.I32:
		return constant{integer: int64(int32(bits))}
	}
	return constant{integer: int64(bits)}
}

// convertConstant converts each scalar of a constant, between types of one shape.
func convertConstant(v constant, from, to ir.Type) (constant, error) {
	if scalar, ok := from.(ir.Scalar); ok {
		return convertScalar(v, scalar, to.(ir.Scalar))
	}
	var converted constant
	for i, part := range v.parts {
		part, err := convertConstant(part, partType(from, i), partType(to, i))
		if err != nil {
			return constant{}, err
		}
		converted.parts = append(converted.parts, part)
	}
	return converted, nil
}

// constantExpr spells a constant of a concrete type in the IR.
func constantExpr(v constant, t ir.Type) ir.Expr {
	if scalar, ok := t.(ir.Scalar); ok {
		if scalar == ir.F16 {
			scalar = ir.F32
		}
		return &ir.Literal{Typed: typed(t), Bits: v.bits(scalar)}
	}
	parts := v.parts
	if _, ok := t.(ir.Vector); ok && isSplat(parts) {
		parts = parts[:1]
	}
	whole := &ir.Construct{Typed: typed(t)}
	for i, part := range parts {
		whole.Args = append(whole.Args, constantExpr(part, partType(t, i)))
	}
	return whole
}

func isSplat(components []constant) bool {
	for _, v := range components {
		first := components[0]
		if v.integer != first.integer || math.Float64bits(v.float) != math.Float64bits(first.float) {
			return false
		}
	}
	return len(components) > 0
}
