package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ardanlabs/jinja"

	"github.com/weft/weft/internal/errs"
)

// filters returns those that the engine lacks or runs differently from Jinja.
func (r *runtime) filters() map[string]function {
	onText := func(change func(string) string) function {
		return func(args arguments) (jinja.Value, error) {
			return jinja.NewString(change(toString(args.input()))), nil
		}
	}
	filters := map[string]function{
		"string": onText(func(text string) string { return text }),
		"lower":  onText(strings.ToLower),
		"upper":  onText(strings.ToUpper),
		"trim": func(args arguments) (jinja.Value, error) {
			return jinja.NewString(strings.TrimFunc(toString(args.input()), stripped(args))), nil
		},
		"tojson":     r.toJSON,
		"list":       func(args arguments) (jinja.Value, error) { return jinja.NewList(elements(args.input())), nil },
		"first":      func(args arguments) (jinja.Value, error) { return element(args.input(), 0), nil },
		"last":       func(args arguments) (jinja.Value, error) { return element(args.input(), -1), nil },
		"join":       join,
		"sort":       sortElements,
		"dictsort":   sortPairs,
		"select":     selector(true, false),
		"reject":     selector(false, false),
		"selectattr": selector(true, true),
		"rejectattr": selector(false, true),
	}
	filters["map"] = func(args arguments) (jinja.Value, error) { return mapElements(args, filters) }
	return filters
}

// elements returns, in a new slice, what a loop over value would visit.
func elements(value jinja.Value) []jinja.Value {
	switch {
	case value.IsList():
		return slices.Clone(value.AsList().Items)
	case value.IsDict():
		return stringList(value.AsDict().Keys).AsList().Items
	case value.IsString():
		return stringList(strings.Split(value.AsString(), "")).AsList().Items
	}
	return nil
}

// element counts a negative index from the end.
func element(value jinja.Value, index int) jinja.Value {
	items := elements(value)
	if index < 0 {
		index += len(items)
	}
	if index < 0 || index >= len(items) {
		return jinja.Undefined()
	}
	return items[index]
}

// attribute follows an index or a path such as "function.name". None leads to value itself.
func attribute(value, path jinja.Value) jinja.Value {
	if path.IsNone() {
		return value
	}
	if path.IsInt() {
		return element(value, int(path.AsInt()))
	}
	for name := range strings.SplitSeq(toString(path), ".") {
		if !value.IsDict() {
			return jinja.Undefined()
		}
		value, _ = value.AsDict().Get(name)
	}
	return value
}

func join(args arguments) (jinja.Value, error) {
	var parts []string
	for _, item := range elements(args.input()) {
		parts = append(parts, toString(attribute(item, args.get(2, "attribute"))))
	}
	separator := ""
	if given := args.get(1, "d"); !given.IsNone() {
		separator = toString(given)
	}
	return jinja.NewString(strings.Join(parts, separator)), nil
}

func mapElements(args arguments, filters map[string]function) (jinja.Value, error) {
	items := elements(args.input())
	if len(args.positional) < 2 {
		for i, item := range items {
			items[i] = attribute(item, args.get(1, "attribute"))
			if fallback := args.get(2, "default"); items[i].IsUndefined() && !fallback.IsNone() {
				items[i] = fallback
			}
		}
		return jinja.NewList(items), nil
	}
	name := toString(args.positional[1])
	filter, ok := filters[name]
	if !ok {
		return jinja.None(), errs.Unsupported("map(%q) is not supported", name)
	}
	for i, item := range items {
		var err error
		if items[i], err = filter(arguments{append([]jinja.Value{item}, args.positional[2:]...), args.named}); err != nil {
			return jinja.None(), err
		}
	}
	return jinja.NewList(items), nil
}

// selector returns a filter that keeps the elements for which a test comes out as wanted.
func selector(wanted, byAttribute bool) function {
	return func(args arguments) (jinja.Value, error) {
		path, testPosition := jinja.None(), 1
		if byAttribute {
			path, testPosition = args.get(1, ""), 2
		}
		passes := unary(jinja.Value.IsTruthy)
		if name := args.get(testPosition, ""); !name.IsNone() {
			if passes = tests()[toString(name)]; passes == nil {
				return jinja.None(), errs.Unsupported("the test %q is not supported", toString(name))
			}
		}
		return jinja.NewList(slices.DeleteFunc(elements(args.input()), func(item jinja.Value) bool {
			return passes(attribute(item, path), args.get(testPosition+1, "")) != wanted
		})), nil
	}
}

func sortElements(args arguments) (jinja.Value, error) {
	items := elements(args.input())
	sortBy(items, args.get(3, "attribute"), args.get(2, "case_sensitive").IsTruthy(), args.get(1, "reverse").IsTruthy())
	return jinja.NewList(items), nil
}

func sortPairs(args arguments) (jinja.Value, error) {
	if !args.input().IsDict() {
		return jinja.None(), errs.Invalid("dictsort needs a mapping")
	}
	pairs := elements(args.input())
	for i, key := range pairs {
		pairs[i] = jinja.NewList([]jinja.Value{key, args.input().AsDict().Data[key.AsString()]})
	}
	side := jinja.NewInt(0)
	if toString(args.get(2, "by")) == "value" {
		side = jinja.NewInt(1)
	}
	sortBy(pairs, side, args.get(1, "case_sensitive").IsTruthy(), args.get(3, "reverse").IsTruthy())
	return jinja.NewList(pairs), nil
}

func sortBy(items []jinja.Value, path jinja.Value, caseSensitive, reverse bool) {
	key := func(item jinja.Value) jinja.Value {
		if item = attribute(item, path); item.IsString() && !caseSensitive {
			return jinja.NewString(strings.ToLower(item.AsString()))
		}
		return item
	}
	slices.SortStableFunc(items, func(a, b jinja.Value) int {
		if reverse {
			a, b = b, a
		}
		return compare(key(a), key(b))
	})
}

// compare orders numbers by value and anything else by its text.
func compare(a, b jinja.Value) int {
	if a.IsNumber() && b.IsNumber() {
		return cmp.Compare(toFloat(a), toFloat(b))
	}
	return strings.Compare(toString(a), toString(b))
}
