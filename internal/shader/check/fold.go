package check

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/weft/weft/internal/shader/ir"
)

var errDivisionByZero = errors.New("division by zero")

func foldUnary(op string, t ir.Scalar, v constant) (constant, error) {
	switch {
	case op == "!":
		return boolean(!v.isTrue()), nil
	case op == "~" && t == ir.U32:
		return constant{integer: v.integer ^ math.MaxUint32}, nil
	case op == "~":
		return constant{integer: ^v.integer}, nil
	case floats.has(t):
		return constant{float: -v.float}, nil
	}
	return foldBinary("-", t, constant{}, v)
}

// foldBinary applies an operator to scalars that matchOperands has passed.
func foldBinary(op string, t ir.Scalar, a, b constant) (constant, error) {
	switch {
	case operators[op].compares:
		return boolean(holds(op, compare(a, b))), nil
	case floats.has(t):
		return foldFloats(op, t, a.float, b.float)
	}
	n, exact := foldIntegers(op, a.integer, b.integer)
	result, err := fitInteger(n, t)
	if !exact || err != nil {
		return constant{}, fmt.Errorf("%d %s %d overflows %s", a.integer, op, b.integer, typeName(t))
	}
	return result, nil
}

// compare orders two scalars of one type, in which the unused field is zero.
func compare(a, b constant) int {
	return cmp.Or(cmp.Compare(a.integer, b.integer), cmp.Compare(a.float, b.float))
}

func holds(comparison string, order int) bool {
	switch comparison {
	case "==":
		return order == 0
	case "!=":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	}
	return order >= 0
}

func foldFloats(op string, t ir.Scalar, a, b float64) (constant, error) {
	switch {
	case op == "+":
		return fitFloat(a+b, t)
	case op == "-":
		return fitFloat(a-b, t)
	case op == "*":
		return fitFloat(a*b, t)
	case b == 0:
		return constant{}, errDivisionByZero
	case op == "/":
		return fitFloat(a/b, t)
	}
	return fitFloat(math.Mod(a, b), t)
}

// foldIntegers computes in 64 bits, and reports whether those were enough.
func foldIntegers(op string, a, b int64) (n int64, exact bool) {
	negatesLowest := a == math.MinInt64 && b == -1
	switch op {
	case "+":
		return a + b, (a+b > a) == (b > 0)
	case "-":
		return a - b, (a-b < a) == (b > 0)
	case "*":
		return a * b, b == 0 || a*b/b == a && !negatesLowest
	case "/":
		return a / b, !negatesLowest
	case "%":
		return a % b, !negatesLowest
	case "<<":
		return a << b, a<<b>>b == a
	case ">>":
		return a >> b, true
	case "&":
		return a & b, true
	case "|":
		return a | b, true
	}
	return a ^ b, true
}
