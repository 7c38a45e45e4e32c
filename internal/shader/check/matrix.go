package check

import (
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/syntax"
)

// matrixAlignment is the multiple of bytes at which a matrix and each of its rows must start.
const matrixAlignment = 16

func (c *checker) matrixLoad(name *syntax.Name, args []operand) operand {
	requireTemplate(name, 1)
	requireArguments(name.Pos(), name.Name, args, 4)
	t := c.typ(name.Template[0])
	requireFragment(name.Template[0].Pos(), t)
	c.matrixAddress(args[0], &args[1], &args[2], &args[3])
	return c.builtinCall(name, t, args)
}

func (c *checker) matrixStore(name *syntax.Name, args []operand) operand {
	requireArguments(name.Pos(), name.Name, args, 5)
	requireFragment(args[2].pos, args[2].typ)
	c.matrixAddress(args[0], &args[1], &args[3], &args[4])
	requireWritable(args[0].pos, deref(args[0]).expr)
	return c.builtinCall(name, nil, args)
}

// matrixAddress checks and converts the arguments that say where a matrix lies.
func (c *checker) matrixAddress(memory operand, offset, columnMajor, stride *operand) {
	pointer, _ := memory.typ.(ir.Pointer)
	array, _ := pointer.Elem.(ir.Array)
	if pointer.Space != ir.StorageSpace && pointer.Space != ir.WorkgroupSpace || !isDense(array.Elem) {
		panic(failure(memory.pos, "expected the address of a tensor or of a workgroup array of numbers, found %s", memory.typ))
	}
	requireConstant(c.convert(*columnMajor, ir.Bool), "column_major")
	for _, count := range []*operand{offset, stride} {
		*count = c.convert(*count, ir.U32)
		if bytes := count.value.integer * int64(sizeOf(array.Elem)); bytes%matrixAlignment != 0 {
			panic(failure(count.pos, "an offset or a stride of %d bytes is not a multiple of %d", bytes, matrixAlignment))
		}
	}
}

func (c *checker) matrixProduct(name *syntax.Name, args []operand) operand {
	requireArguments(name.Pos(), name.Name, args, 3)
	left := requireFragment(args[0].pos, args[0].typ)
	right := requireFragment(args[1].pos, args[1].typ)
	result := requireFragment(args[2].pos, args[2].typ)
	switch {
	case left.Use != ir.Left || right.Use != ir.Right || result.Use != ir.Result:
		panic(failure(name.Pos(), "expected a left, a right and a result matrix, found (%s)", typeNames(args)))
	case left.Elem != right.Elem || floats.has(left.Elem) != floats.has(result.Elem):
		panic(failure(name.Pos(), "cannot multiply matrices of %s and %s into one of %s", left.Elem, right.Elem, result.Elem))
	case left.Cols != right.Rows || left.Rows != result.Rows || right.Cols != result.Cols:
		panic(failure(name.Pos(), "cannot multiply %d×%d by %d×%d into %d×%d (rows×columns)",
			left.Rows, left.Cols, right.Rows, right.Cols, result.Rows, result.Cols))
	}
	return c.builtinCall(name, result, args)
}

func requireFragment(pos ir.Pos, t ir.Type) ir.Fragment {
	fragment, ok := t.(ir.Fragment)
	if !ok {
		panic(failure(pos, "expected a subgroup matrix, found %s", t))
	}
	return fragment
}
