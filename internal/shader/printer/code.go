package printer

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Code is the text of an expression, with what decides where it needs parentheses.
type Code struct {
	Text string
	Op   string // the outermost binary operator, or prefix, or empty if there is neither
}

// prefix is the Op of an expression that starts with a unary operator.
const prefix = "prefix"

func (c Code) String() string { return c.Text }

// Primary returns an expression that never needs parentheses.
func Primary(format string, args ...any) Code { return Code{Text: fmt.Sprintf(format, args...)} }

// Number returns a literal, which may start with a minus.
func Number(text string) Code {
	if strings.HasPrefix(text, "-") {
		return Code{Text: text, Op: prefix}
	}
	return Code{Text: text}
}

// Parenthesized returns c in parentheses.
func (c Code) Parenthesized() Code { return Primary("(%s)", c.Text) }

// Tight returns c as the operand of a postfix or a prefix operator.
func (c Code) Tight() Code {
	if c.Op == "" {
		return c
	}
	return c.Parenthesized()
}

// Within returns c as the operand of a binary operator that binds looser than ops.
func (c Code) Within(ops ...string) Code {
	if c.Op == "" || c.Op == prefix || slices.Contains(ops, c.Op) {
		return c
	}
	return c.Parenthesized()
}

// Unary applies a prefix operator.
func Unary(op string, operand Code) Code { return Code{Text: op + operand.Tight().Text, Op: prefix} }

// Infix joins two operands. WGSL has no total order of precedence: shifts and
// bitwise operators mix with no others, and && does not mix with ||. What it
// leaves without parentheses means the same in C++.
func Infix(left Code, op string, right Code) Code {
	products := []string{"*", "/", "%"}
	sums := []string{"*", "/", "%", "+", "-"}
	comparisons := []string{"*", "/", "%", "+", "-", "<", "<=", ">", ">=", "==", "!="}

	switch op {
	case "*", "/", "%":
		left, right = left.Within(products...), right.Within()
	case "+", "-":
		left, right = left.Within(sums...), right.Within(products...)
	case "<<", ">>":
		left, right = left.Within(), right.Within()
	case "&", "|", "^":
		left, right = left.Within(op), right.Within()
	case "&&", "||":
		left, right = left.Within(append(comparisons, op)...), right.Within(comparisons...)
	default:
		left, right = left.Within(sums...), right.Within(sums...)
	}
	return Code{Text: left.Text + " " + op + " " + right.Text, Op: op}
}

// Call applies a function or a constructor.
func Call(function string, args ...Code) Code {
	return Primary("%s(%s)", function, List(args, Code.String))
}

// Swizzle picks components of a vector.
func Swizzle(vector Code, components ...int) Code {
	picks := make([]byte, len(components))
	for i, component := range components {
		picks[i] = ComponentNames[component]
	}
	return Primary("%s.%s", vector.Tight(), picks)
}

// ComponentNames has the letter of each component of a vector.
const ComponentNames = "xyzw"

// Unsigned spells a u32, in hexadecimal if it is large.
func Unsigned(bits uint32) Code {
	if bits >= 1<<20 {
		return Mask(bits)
	}
	return Primary("%du", bits)
}

// Mask spells a u32 that is an operand of a bitwise operator.
func Mask(bits uint32) Code {
	if bits <= 9 {
		return Unsigned(bits)
	}
	return Primary("%#xu", bits)
}

// Decimal spells a finite float so that it reads back exactly, with a point or an exponent.
func Decimal(x float32) string {
	precision := 32
	if max(x, -x) == math.MaxFloat32 {
		precision = 64 // its shortest form is a little larger, and so out of range
	}
	text := strconv.FormatFloat(float64(x), 'g', -1, precision)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}
