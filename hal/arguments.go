package hal

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/shader/ir"
)

// Kernels index with 32 bits, and some drivers scale an index to bytes in 32 bits too.
const maxTensorBytes = min(math.MaxUint32, math.MaxInt)

// resolveTensors returns what the dispatch touches, in the order of the module's tensors.
func (c *Commands) resolveTensors(m *ir.Module, d Dispatch) ([]access, error) {
	accesses := make([]access, len(m.Tensors))
	for i, variable := range m.Tensors {
		t, written := d.tensor(variable.Name)
		if t.IsZero() {
			return nil, fmt.Errorf("%s: %w%s", variable.Name, t.Err(), d.unusedNames(m))
		}
		if err := c.checkTensor(t); err != nil {
			return nil, fmt.Errorf("%s: %w", variable.Name, err)
		}
		if variable.Writable && !written {
			return nil, errs.Invalid("%s is writable in the kernel, so it belongs in Out", variable.Name)
		}
		if err := checkDeclared(t, variable, m.Native != nil); err != nil {
			return nil, err
		}
		accesses[i] = accessTo(t, variable.Writable)
	}
	if m.Native != nil {
		return accesses, checkApart(m.Tensors, d)
	}
	return accesses, nil
}

var floatTypes = map[ir.Scalar]DType{ir.F32: F32, ir.F16: F16}

// checkDeclared requires a tensor to suit its declaration. Of one in MSL only the element's size is known.
func checkDeclared(t Tensor, variable *ir.Variable, inMSL bool) error {
	name, element, size := variable.Name, variable.Type.(ir.Array).Elem, elementSize(variable)
	scalar, _ := ir.Components(element)
	float, isFloat := floatTypes[scalar]
	typed := isFloat && !inMSL && t.dtype != U8
	switch {
	case t.offset%size != 0:
		return errs.Invalid("%s starts at byte %d, and the kernel needs a multiple of %d", name, t.offset, size)
	case typed && t.dtype != float:
		return errs.Invalid("%s is %v, and the kernel declares an array of %v", name, t, element)
	case typed && t.Span()%size != 0:
		return errs.Invalid("%s is %v, which does not end with a whole %v", name, t, element)
	case t.Span() < variable.MinLen*size:
		return errs.Invalid("%s is %v, and the kernel declares %d of %v", name, t, variable.MinLen, element)
	case t.Span() > maxTensorBytes:
		return errs.Unsupported("%s spans %d bytes, and a kernel can index %d", name, t.Span(), maxTensorBytes)
	}
	return nil
}

// unusedNames ends the message for a missing argument with those that may have been meant for it.
func (d Dispatch) unusedNames(m *ir.Module) string {
	unused := slices.Concat(unusedIn(d.In, m.Tensors), unusedIn(d.Out, m.Tensors), unusedIn(d.Params, m.Params))
	if len(unused) == 0 {
		return ""
	}
	return fmt.Sprintf(" (given and not used: %q)", unused)
}

func unusedIn[T any](given map[string]T, used []*ir.Variable) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(given)), func(name string) bool { return hasVariable(used, name) })
}

func hasVariable(variables []*ir.Variable, name string) bool {
	return slices.ContainsFunc(variables, func(v *ir.Variable) bool { return v.Name == name })
}

// checkApart refuses what MSL forbids. The compiler works around it, but only in the MSL that it writes itself.
func checkApart(variables []*ir.Variable, d Dispatch) error {
	for i, later := range variables {
		for _, earlier := range variables[:i] {
			a, _ := d.tensor(earlier.Name)
			b, _ := d.tensor(later.Name)
			if (earlier.Writable || later.Writable) && a.Overlaps(b) {
				return errs.Invalid("%s overlaps %s, and MSL forbids that for a tensor that is written", earlier.Name, later.Name)
			}
		}
	}
	return nil
}

func (d Dispatch) tensor(name string) (t Tensor, written bool) {
	if t := d.Out[name]; !t.IsZero() {
		return t, true
	}
	return d.In[name], false
}

func elementSize(tensor *ir.Variable) int {
	size, _ := ir.Layout(tensor.Type.(ir.Array).Elem)
	return size
}
