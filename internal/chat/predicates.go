package chat

import (
	"math"
	"slices"
	"strings"

	"github.com/ardanlabs/jinja"
)

// test is what follows "is". Most tests disregard other.
type test func(value, other jinja.Value) bool

func unary(passes func(jinja.Value) bool) test {
	return func(value, _ jinja.Value) bool { return passes(value) }
}

// tests returns Jinja's tests by name.
func tests() map[string]test {
	byName := map[string]test{
		"defined":   unary(func(v jinja.Value) bool { return !v.IsUndefined() }),
		"undefined": unary(jinja.Value.IsUndefined),
		"none":      unary(jinja.Value.IsNone),
		"boolean":   unary(jinja.Value.IsBool),
		"integer":   unary(jinja.Value.IsInt),
		"float":     unary(jinja.Value.IsFloat),
		"string":    unary(jinja.Value.IsString),
		"mapping":   unary(jinja.Value.IsDict),
		"callable":  unary(jinja.Value.IsCallable),
		"iterable":  unary(isIterable),
		"sequence":  unary(isIterable),
		"number":    unary(func(v jinja.Value) bool { return v.IsNumber() || v.IsBool() }),
		"true":      unary(func(v jinja.Value) bool { return v.IsBool() && v.AsBool() }),
		"false":     unary(func(v jinja.Value) bool { return v.IsBool() && !v.AsBool() }),
		"even":      unary(func(v jinja.Value) bool { return math.Mod(toFloat(v), 2) == 0 }),
		"odd":       unary(func(v jinja.Value) bool { return math.Abs(math.Mod(toFloat(v), 2)) == 1 }),

		"divisibleby": func(a, b jinja.Value) bool { return math.Mod(toFloat(a), toFloat(b)) == 0 },
		"sameas":      jinja.Value.Equals,
		"in":          isIn,
		"eq":          equal,
		"ne":          func(a, b jinja.Value) bool { return !equal(a, b) },
		"lt":          func(a, b jinja.Value) bool { return compare(a, b) < 0 },
		"le":          func(a, b jinja.Value) bool { return compare(a, b) <= 0 },
		"gt":          func(a, b jinja.Value) bool { return compare(a, b) > 0 },
		"ge":          func(a, b jinja.Value) bool { return compare(a, b) >= 0 },
	}
	for alias, name := range map[string]string{
		"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge",
		"equalto": "eq", "lessthan": "lt", "greaterthan": "gt",
	} {
		byName[alias] = byName[name]
	}
	return byName
}

// isIterable counts an undefined value, which Jinja treats as empty.
func isIterable(value jinja.Value) bool {
	return value.IsList() || value.IsDict() || value.IsString() || value.IsUndefined()
}

func equal(a, b jinja.Value) bool {
	return a.Equals(b) || a.IsNumber() && b.IsNumber() && compare(a, b) == 0
}

func isIn(value, container jinja.Value) bool {
	if container.IsString() {
		return strings.Contains(container.AsString(), toString(value))
	}
	return slices.ContainsFunc(elements(container), func(item jinja.Value) bool { return equal(item, value) })
}
