package wgsl

import (
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/lower"
)

// needsOwnDivision reports whether wgpu would hand an integer division to a driver
// that may get it wrong: by zero, or as the remainder of a negative number.
func needsOwnDivision(op string, divisor ir.Expr) bool {
	scalar, _ := ir.Components(divisor.Type())
	return (op == "/" || op == "%") && (scalar == ir.I32 || scalar == ir.U32 && !lower.IsConstant(divisor))
}

// division returns the function for such a division. WGSL divides by 1 where the quotient would not exist.
func (em *emitter) division(e *ir.Binary) string {
	t := em.typeName(e.T)
	undefined, one := "b == "+t+"(0u)", t+"(1u)"
	if scalar, _ := ir.Components(e.T); scalar == ir.I32 {
		undefined = "(b == " + t + "(0i)) | ((a == " + t + "(i32(-2147483648))) & (b == " + t + "(-1i)))"
		one = t + "(1i)"
	}
	name, result := "divide", "a / divisor"
	if e.Op == "%" {
		name, result = "remainder", "a - a / divisor * divisor"
	}
	return em.need(name+" "+t, name+"_"+t, `fn %s(a: %s, b: %s) -> %s {
    let divisor = select(b, %s, %s);
    return %s;
}
`, t, t, t, one, undefined, result)
}
