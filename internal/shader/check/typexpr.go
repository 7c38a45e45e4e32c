package check

import (
	"regexp"

	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/syntax"
)

const maxFragmentSide = 256

// plainTypes are the predeclared types that take no template arguments.
var plainTypes = func() map[string]ir.Type {
	types := map[string]ir.Type{"bool": ir.Bool}
	for suffix, scalar := range map[string]ir.Scalar{"i": ir.I32, "u": ir.U32, "f": ir.F32, "h": ir.F16} {
		types[scalar.String()] = scalar
		for name, length := range vectorLengths {
			types[name+suffix] = ir.Vector{Elem: scalar, Len: length}
		}
	}
	return types
}()

var vectorLengths = map[string]int{"vec2": 2, "vec3": 3, "vec4": 4}

var fragmentUses = map[string]ir.FragmentUse{
	"subgroup_matrix_left":   ir.Left,
	"subgroup_matrix_right":  ir.Right,
	"subgroup_matrix_result": ir.Result,
}

func isPredeclaredType(name string) bool {
	_, isFragment := fragmentUses[name]
	return isFragment || plainTypes[name] != nil || vectorLengths[name] != 0 ||
		name == "array" || name == "atomic" || name == "ptr"
}

// isGraphicsType reports whether name is one of the types of WGSL that kernels do without.
func isGraphicsType(name string) bool {
	return regexp.MustCompile(`^(mat[234]x[234][fh]?$|texture_|sampler$)`).MatchString(name)
}

// typ checks an expression that must name a type.
func (c *checker) typ(e syntax.Expr) ir.Type {
	c.descend(e.Pos())
	defer c.ascend()
	name, ok := e.(*syntax.Name)
	if !ok {
		panic(failure(e.Pos(), "expected a type"))
	}
	declared := c.resolve(name)
	if declared == nil {
		return c.predeclaredType(name)
	}
	if declared.typ == nil {
		panic(failure(name.Pos(), "%s is not a type", name.Name))
	}
	requireTemplate(name, 0)
	return declared.typ
}

func requireTemplate(name *syntax.Name, count int) {
	if len(name.Template) != count {
		panic(failure(name.Pos(), "%s takes %s, not %d", name.Name, counted(count, "template argument"), len(name.Template)))
	}
}

func (c *checker) predeclaredType(name *syntax.Name) ir.Type {
	if t := plainTypes[name.Name]; t != nil {
		requireTemplate(name, 0)
		return t
	}
	if length := vectorLengths[name.Name]; length != 0 {
		requireTemplate(name, 1)
		return ir.Vector{Elem: c.elemType(name, scalars), Len: length}
	}
	if use, ok := fragmentUses[name.Name]; ok {
		requireTemplate(name, 3)
		return ir.Fragment{
			Use:  use,
			Elem: c.elemType(name, numbers),
			Cols: c.size(name.Template[1], "the number of columns", maxFragmentSide),
			Rows: c.size(name.Template[2], "the number of rows", maxFragmentSide),
		}
	}
	switch name.Name {
	case "array":
		return c.arrayType(name)
	case "atomic":
		requireTemplate(name, 1)
		return ir.Atomic{Elem: c.elemType(name, words)}
	case "ptr":
		return c.pointerType(name)
	}
	panic(c.undeclared(name))
}

// elemType checks a first template argument that must be one of the allowed scalars.
func (c *checker) elemType(name *syntax.Name, allowed scalarSet) ir.Scalar {
	t := c.typ(name.Template[0])
	scalar, ok := t.(ir.Scalar)
	if !ok || !allowed.has(scalar) {
		panic(failure(name.Template[0].Pos(), "%s cannot hold %s", name.Name, t))
	}
	return scalar
}

func (c *checker) arrayType(name *syntax.Name) ir.Array {
	length := 0
	if len(name.Template) != 1 {
		requireTemplate(name, 2)
		length = c.size(name.Template[1], "the length of an array", maxScalars)
	}
	return c.arrayOf(name.Pos(), c.typ(name.Template[0]), length)
}

func (c *checker) arrayOf(pos ir.Pos, elem ir.Type, length int) ir.Array {
	c.requireSized(pos, elem)
	array := ir.Array{Elem: elem, Len: length}
	c.traits(array).requireBounded(pos)
	return array
}

func (c *checker) pointerType(name *syntax.Name) ir.Pointer {
	if len(name.Template) > 0 {
		if space := addressSpace(name.Template[0]); space != ir.FunctionSpace && space != ir.PrivateSpace {
			panic(failure(name.Pos(), "a pointer parameter is in the function or the private space, not %s", space))
		}
	}
	requireTemplate(name, 2)
	pointer := ir.Pointer{Space: addressSpace(name.Template[0]), Elem: c.typ(name.Template[1])}
	c.requireConstructible(name.Template[1].Pos(), pointer.Elem, "the target of a pointer")
	return pointer
}

// size evaluates a constant integer from 1 to limit.
func (c *checker) size(e syntax.Expr, what string, limit int64) int {
	x := c.constant(e, what)
	requireInteger(x, what)
	if x.value.integer < 1 || x.value.integer > limit {
		panic(failure(x.pos, "%s must be from 1 to %d, not %d", what, limit, x.value.integer))
	}
	return int(x.value.integer)
}
