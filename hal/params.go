package hal

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/shader/ir"
)

// packParams encodes the parameters for the piece of a grid that starts at base.
func packParams(m *ir.Module, d Dispatch, base, grid [3]int) ([]uint32, error) {
	for _, name := range m.Defaulted {
		if _, given := d.Params[name]; given && !hasVariable(m.Params, name) {
			return nil, errs.Invalid("%s is an override, so it belongs in the program's Constants and not in Params", name)
		}
	}
	words := make([]uint32, 0, 2*len(m.Params))
	for _, param := range m.Params {
		value, given := d.Params[param.Name]
		switch measured := measuredTensor(m, param.Name); {
		case param.Name == ir.GridBaseParam:
			value = slices.Clone(base[:])
		case param.Name == ir.GridSizeParam:
			value = slices.Clone(grid[:])
		case measured != nil:
			t, _ := d.tensor(measured.Name)
			value = t.Span() / elementSize(measured)
		case !given:
			return nil, errs.Invalid("parameter %s is missing%s", param.Name, d.unusedNames(m))
		}
		var fits bool
		if words, fits = appendParam(words, param.Type, value); !fits {
			return nil, errs.Invalid("parameter %s is %T %v, and must be %s", param.Name, value, value, goTypesFor(param.Type))
		}
	}
	return words, nil
}

func goTypesFor(t ir.Type) string {
	scalar, length := ir.Components(t)
	switch {
	case length > 1 && scalar == ir.F32:
		return fmt.Sprintf("a []float32 or an []int of length %d", length)
	case length > 1:
		return fmt.Sprintf("an []int of length %d that fits %v", length, t)
	case scalar == ir.F32:
		return "a float32, a float64 or an int that fits f32"
	case scalar == ir.U32:
		return "a uint32, or an int that fits u32"
	}
	return "an int32, or an int that fits i32"
}

// measuredTensor returns the tensor whose arrayLength a parameter stands for, or nil.
func measuredTensor(m *ir.Module, param string) *ir.Variable {
	if name, isLength := strings.CutPrefix(param, ir.LengthParamPrefix); isLength {
		for _, tensor := range m.Tensors {
			if tensor.Name == name {
				return tensor
			}
		}
	}
	return nil
}

func appendParam(words []uint32, t ir.Type, value any) ([]uint32, bool) {
	scalar, length := ir.Components(t)
	switch value := value.(type) {
	case []int:
		return appendVector(words, scalar, length, value)
	case []float32:
		return appendVector(words, scalar, length, value)
	case float32:
		return append(words, math.Float32bits(value)), t == ir.F32
	case float64:
		narrowed := float32(value)
		overflows := math.IsInf(float64(narrowed), 0) && !math.IsInf(value, 0)
		return append(words, math.Float32bits(narrowed)), t == ir.F32 && !overflows
	case uint32:
		return append(words, value), t == ir.U32
	case int32:
		return appendParam(words, t, int(value))
	case int:
		if t == ir.F32 {
			return appendParam(words, t, float32(value))
		}
		fits := t == ir.U32 && int64(value) == int64(uint32(value)) || t == ir.I32 && value == int(int32(value))
		return append(words, uint32(value)), fits
	}
	return words, false
}

func appendVector[T int | float32](words []uint32, scalar ir.Scalar, length int, values []T) ([]uint32, bool) {
	fits := len(values) == length
	for i := 0; fits && i < length; i++ {
		words, fits = appendParam(words, scalar, values[i])
	}
	return words, fits
}
