package msl

import (
	"fmt"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/printer"
)

const matrixSide = 8

// checkMatrices returns an *ir.Error if m uses a subgroup matrix that is not a simdgroup_matrix.
func checkMatrices(m *ir.Module) error {
	for _, t := range m.Needs.Fragments {
		if t.Rows != matrixSide || t.Cols != matrixSide || !isFloat(t.Elem) {
			return ir.Errorf(firstUse(m, t), "Metal has no %s: its subgroup matrices are 8×8, of f16 or f32", t)
		}
	}
	return nil
}

// firstUse returns the position of the first variable or built-in call that has a matrix type, or else of a function.
func firstUse(m *ir.Module, matrix ir.Fragment) ir.Pos {
	has := func(t ir.Type) bool { return holds(t, func(part ir.Type) bool { return part == matrix }) }
	for _, v := range m.Globals {
		if has(v.Type) {
			return v.Pos
		}
	}
	for _, f := range m.Functions {
		pos := f.Pos
		if ir.Contains(f.Body, func(node any) bool {
			switch n := node.(type) {
			case *ir.Var:
				pos = n.Variable.Pos
				return has(n.Variable.Type)
			case *ir.Builtin:
				pos = n.Pos
			default:
				pos = f.Pos
			}
			e, isExpr := node.(ir.Expr)
			return isExpr && has(e.Type())
		}) {
			return pos
		}
	}
	return m.Entry.Pos
}

func filledMatrix(t ir.Fragment, value code) code {
	return call(fmt.Sprintf("make_filled_simdgroup_matrix<%s, %d, %d>", scalarNames[t.Elem], t.Cols, t.Rows), value)
}

// zeroMatrices returns zero for a type that holds matrices, whose default constructor promises nothing.
func (em *emitter) zeroMatrices(t ir.Type) code {
	if matrix, ok := t.(ir.Fragment); ok {
		return filledMatrix(matrix, em.zero(matrix.Elem))
	}
	return call(em.define(helper{name: "zero", variant: t, result: t}, func() string {
		if array, ok := t.(ir.Array); ok {
			return fmt.Sprintf("%s value;\n%s\nreturn value;", em.typeName(t), forEach(array, "value[i] = "+em.zero(array.Elem).Text+";"))
		}
		var fields []code
		for _, field := range t.(*ir.Struct).Fields {
			fields = append(fields, em.zero(field.Type))
		}
		return "return " + em.aggregate(t, fields...).Text + ";"
	}))
}

func (em *emitter) matrixFunction(e *ir.Builtin) code {
	switch e.Name {
	case "subgroupMatrixLoad":
		return em.loadMatrix(e)
	case "subgroupMatrixStore":
		start, stride := em.matrixAddress(e.Args[0], e.Args[1], e.Args[4], e.Args[2].Type().(ir.Fragment).Elem)
		return call("simdgroup_store", em.expr(e.Args[2]), start, stride, code{Text: "ulong2(0, 0)"}, em.expr(e.Args[3]))
	}
	operand, result := em.typeName(e.Args[0].Type()), em.typeName(e.T)
	h := helper{name: "multiply_accumulate", result: e.T, params: fmt.Sprintf("%s left, %[1]s right, %s sum", operand, result)}
	return call(em.define(h, func() string {
		return result + " result;\nsimdgroup_multiply_accumulate(result, left, right, sum);\nreturn result;"
	}), em.exprs(e.Args)...)
}

func (em *emitter) loadMatrix(e *ir.Builtin) code {
	element := e.T.(ir.Fragment).Elem
	space := spaceNames[spaceOf(e.Args[0].(*ir.AddressOf).Place)]
	h := helper{name: "load_" + space + "_rows", result: e.T, params: fmt.Sprintf("%s const %s* start, uint stride", space, scalarNames[element])}
	// The flag reaches simdgroup_load as a literal, the only form that is known to compile.
	transposing := ""
	if e.Args[2].(*ir.Literal).Bits != 0 {
		h.name, transposing = "load_"+space+"_columns", ", ulong2(0, 0), true"
	}
	start, stride := em.matrixAddress(e.Args[0], e.Args[1], e.Args[3], element)
	return call(em.define(h, func() string {
		return em.typeName(e.T) + " result;\nsimdgroup_load(result, start, stride" + transposing + ");\nreturn result;"
	}), start, stride)
}

var spaceNames = map[ir.Space]string{ir.StorageSpace: "device", ir.WorkgroupSpace: "threadgroup"}

// matrixAddress returns where a matrix starts and its stride, which the source counts in the array's elements and MSL in the matrix's.
func (em *emitter) matrixAddress(pointer, offset, stride ir.Expr, element ir.Scalar) (start, step code) {
	array := pointer.(*ir.AddressOf).Place
	stored := array.Type().(ir.Array).Elem
	start = printer.Unary("&", em.subscript(em.expr(array), offset))
	if stored != element {
		start = reinterpret(pointerInto(array, element), start)
	}

	storedSize, _ := ir.Layout(stored)
	elementSize, _ := ir.Layout(element)
	known, isKnown := stride.(*ir.Literal)
	switch {
	case isKnown:
		return start, printer.Unsigned(uint32(uint64(known.Bits) * uint64(storedSize) / uint64(elementSize)))
	case storedSize > elementSize:
		return start, printer.Infix(em.expr(stride), "*", printer.Unsigned(uint32(storedSize/elementSize)))
	case storedSize < elementSize:
		return start, printer.Infix(em.expr(stride), "/", printer.Unsigned(uint32(elementSize/storedSize)))
	}
	return start, em.expr(stride)
}

// pointerInto returns the type of a pointer to scalars within a place in device or threadgroup memory.
func pointerInto(place ir.Expr, scalar ir.Scalar) string {
	if v := ir.Root(place).(*ir.Ref).Variable; v.Space == ir.StorageSpace {
		return devicePointer(scalarNames[scalar], v.Writable)
	}
	return "threadgroup " + scalarNames[scalar] + "*"
}
