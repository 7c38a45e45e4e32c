package wgsl

import (
	"fmt"
	"slices"
	"strings"
)

// code is the text of an expression, with what decides where it needs parentheses.
type code struct {
	text string
	op   string // the outermost binary operator, or prefix, or empty if there is neither
}

// prefix is the op of an expression that starts with a unary operator.
const prefix = "prefix"

func (c code) String() string { return c.text }

func primary(format string, args ...any) code { return code{text: fmt.Sprintf(format, args...)} }

func (c code) parenthesized() code { return primary("(%s)", c.text) }

// tight returns c as the operand of a postfix or a prefix operator.
func (c code) tight() code {
	if c.op == "" {
		return c
	}
	return c.parenthesized()
}

// within returns c as the operand of a binary operator that binds looser than ops.
func (c code) within(ops ...string) code {
	if c.op == "" || c.op == prefix || slices.Contains(ops, c.op) {
		return c
	}
	return c.parenthesized()
}

func unary(op string, operand code) code { return code{text: op + operand.tight().text, op: prefix} }

// infix joins two operands. WGSL has no total order of precedence: shifts and
// bitwise operators mix with no others, and && does not mix with ||.
func infix(left code, op string, right code) code {
	products := []string{"*", "/", "%"}
	sums := []string{"*", "/", "%", "+", "-"}
	comparisons := []string{"*", "/", "%", "+", "-", "<", "<=", ">", ">=", "==", "!="}

	switch op {
	case "*", "/", "%":
		left, right = left.within(products...), right.within()
	case "+", "-":
		left, right = left.within(sums...), right.within(products...)
	case "<<", ">>":
		left, right = left.within(), right.within()
	case "&", "|", "^":
		left, right = left.within(op), right.within()
	case "&&", "||":
		left, right = left.within(append(comparisons, op)...), right.within(comparisons...)
	default:
		left, right = left.within(sums...), right.within(sums...)
	}
	return code{text: left.text + " " + op + " " + right.text, op: op}
}

func call(function string, args ...code) code {
	texts := make([]string, len(args))
	closes := false
	for i, arg := range slices.Backward(args) {
		// In f(a < b, c > d), WGSL would take a<b, c> for a template.
		if closes && slices.Contains([]string{"<", "&&", "||"}, arg.op) {
			arg = arg.parenthesized()
		}
		closes = closes || strings.Contains(arg.text, " >")
		texts[i] = arg.text
	}
	return primary("%s(%s)", function, strings.Join(texts, ", "))
}
