package check

import (
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/syntax"
)

// call checks a call of a function or of a type, and reports whether its result must be used.
func (c *checker) call(e *syntax.Call) (result operand, mustUse bool) {
	name := e.Callee
	declared := c.resolve(name)
	if declared == nil && !isPredeclared(name.Name) {
		panic(c.undeclared(name))
	}
	args := c.values(e.Args)
	switch {
	case declared == nil && isPredeclaredType(name.Name):
		return c.construct(e.Pos(), c.constructedType(name, args), args), true
	case declared == nil:
		result = c.builtin(name, args)
		return result, result.typ != nil && !isAtomicBuiltin(name.Name)
	case declared.operand != nil:
		panic(failure(e.Pos(), "%s is not a function", name.Name))
	}
	requireTemplate(name, 0)
	if declared.typ != nil {
		return c.construct(e.Pos(), declared.typ, args), true
	}

	callee := declared.function
	requireArguments(e.Pos(), name.Name, args, len(callee.Params))
	for i, param := range callee.Params {
		args[i] = c.convert(args[i], param.Type)
	}
	c.checkAliasing(e.Pos(), callee, args)
	return runtimeOperand(e.Pos(), &ir.Call{Function: callee.Function, Args: c.emitAll(args)}), callee.mustUse
}

func (c *checker) builtin(name *syntax.Name, args []operand) operand {
	switch name.Name {
	case "bitcast":
		return c.bitcast(name, args)
	case "subgroupMatrixLoad":
		return c.matrixLoad(name, args)
	}
	requireTemplate(name, 0)
	switch name.Name {
	case "arrayLength":
		return c.arrayLength(name, args)
	case "subgroupMatrixStore":
		return c.matrixStore(name, args)
	case "subgroupMatrixMultiplyAccumulate":
		return c.matrixProduct(name, args)
	}

	sig := builtins[name.Name]
	requireArguments(name.Pos(), name.Name, args, len(sig.params))
	scalar, length, ok := sig.infer(args)
	if !ok || !sig.accepts(args, scalar, length) {
		panic(failure(name.Pos(), "%s does not apply to (%s)", name.Name, typeNames(args)))
	}
	for i, param := range sig.params {
		args[i] = c.cast(args[i], param.instance(scalar, length, args[i].typ))
		if param.splats {
			args[i] = splat(args[i], length)
		}
	}
	if sig.validate != nil {
		sig.validate(args)
	}

	result := sig.result.instance(scalar, length, nil)
	if sig.fold != nil && allConstant(args) {
		return sig.fold(name.Pos(), result, args)
	}
	if name.Name == "select" {
		if chosen, ok := chooseStatically(args); ok {
			chosen.pos = name.Pos()
			return chosen
		}
	}
	return c.builtinCall(name, result, args)
}

func (c *checker) builtinCall(name *syntax.Name, result ir.Type, args []operand) operand {
	call := &ir.Builtin{Typed: typed(result), Pos: name.Pos(), Name: name.Name, Args: c.emitAll(args)}
	return runtimeOperand(name.Pos(), call)
}

// chooseStatically returns the argument that a select on a constant picks, if the other can be dropped.
func chooseStatically(args []operand) (operand, bool) {
	anyTrue := args[2].anyComponent(constant.isTrue)
	anyFalse := args[2].anyComponent(func(v constant) bool { return !v.isTrue() })
	chosen, dropped := args[0], args[1]
	if anyTrue {
		chosen, dropped = dropped, chosen
	}
	return chosen, anyTrue != anyFalse && !hasEffects(dropped.expr)
}

// hasEffects reports whether evaluating e might change memory.
func hasEffects(e ir.Expr) bool {
	return ir.Contains(e, func(node any) bool {
		switch n := node.(type) {
		case *ir.Call:
			return true
		case *ir.Builtin:
			return isAtomicBuiltin(n.Name)
		}
		return false
	})
}

// arrayLength reads a parameter, because a tensor may be only part of its buffer.
func (c *checker) arrayLength(name *syntax.Name, args []operand) operand {
	requireArguments(name.Pos(), name.Name, args, 1)
	if pointer, ok := args[0].typ.(ir.Pointer); !ok || isSized(pointer.Elem) {
		panic(failure(args[0].pos, "arrayLength takes the address of a tensor, not %s", args[0].typ))
	}
	tensor := deref(args[0]).expr.(*ir.Ref).Variable
	if c.lengths[tensor] == nil {
		c.lengths[tensor] = c.param(tensor.Pos, ir.LengthParamPrefix+tensor.Name, ir.U32)
	}
	return runtimeOperand(name.Pos(), loadOf(c.lengths[tensor]))
}
