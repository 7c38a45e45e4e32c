package chat

import (
	"errors"
	"fmt"
	"time"

	"github.com/ardanlabs/jinja"
)

// The names that a rewritten template uses.
const (
	filterPrefix      = "__own_filter_"
	methodPrefix      = "__own_method_"
	testPrefix        = "__own_is_"
	negatedTestPrefix = "__own_not_"
	outerPrefix       = "__outer_"
	stepFunction      = "__step"
	enterFunction     = "__enter"
	leaveFunction     = "__leave"
	checkFunction     = "__check"
)

// A template comes with a model, and a faulty one must not hang the program or
// overflow the stack, from which Go cannot recover.
const (
	maxSteps       = 10_000_000
	maxDepth       = 100 // of macro calls, and of values inside values
	maxRange       = 100_000
	maxStringBytes = 1 << 26
)

// runtime is the state of one rendering.
type runtime struct {
	now       time.Time
	marker    rune
	steps     int
	callDepth int
}

// arguments are those of one call. A filter's input is the first.
type arguments struct {
	positional []jinja.Value
	named      map[string]jinja.Value
}

// get returns an argument that was given by position or by name, or else none.
func (a arguments) get(position int, name string) jinja.Value {
	if position < len(a.positional) {
		return a.positional[position]
	}
	if value, ok := a.named[name]; ok {
		return value
	}
	return jinja.None()
}

func (a arguments) input() jinja.Value { return a.get(0, "") }

type function func(arguments) (jinja.Value, error)

type functionTable map[string]jinja.Value

func (t functionTable) has(name string) bool {
	_, ok := t[name]
	return ok
}

func (t functionTable) add(name string, f function) {
	t[name] = jinja.NewCallable(name, func(positional []jinja.Value, named map[string]jinja.Value) (jinja.Value, error) {
		return f(arguments{positional, named})
	})
}

// functions returns what a rewritten template needs in its scope.
func (r *runtime) functions() functionTable {
	table := functionTable{}
	table.add("range", r.integerRange)
	table.add("strftime_now", func(args arguments) (jinja.Value, error) {
		text, err := strftime(r.now, toString(args.get(0, "format")))
		return jinja.NewString(text), err
	})
	table.add(stepFunction, func(arguments) (jinja.Value, error) { return jinja.Undefined(), r.spend(1) })
	table.add(checkFunction, func(args arguments) (jinja.Value, error) {
		return jinja.Undefined(), r.checkSize(args.input(), 0)
	})
	table.add(enterFunction, r.enter)
	table.add(leaveFunction, func(arguments) (jinja.Value, error) {
		r.callDepth--
		return jinja.Undefined(), nil
	})
	for name, filter := range r.filters() {
		table.add(filterPrefix+name, filter)
	}
	for name, method := range stringMethods() {
		table.add(methodPrefix+name, method.function(name))
	}
	for _, name := range [...]string{"append", "insert", "pop", "update"} {
		table.add(methodPrefix+name, func(arguments) (jinja.Value, error) {
			return jinja.None(), fmt.Errorf("%s changes a value, which transformers forbids", name)
		})
	}
	for name, passes := range tests() {
		for prefix, wanted := range map[string]bool{testPrefix: true, negatedTestPrefix: false} {
			table.add(prefix+name, func(args arguments) (jinja.Value, error) {
				return jinja.NewBool(passes(args.input(), args.get(1, "other")) == wanted), nil
			})
		}
	}
	return table
}

func (r *runtime) spend(steps int) error {
	if r.steps += steps; r.steps > maxSteps {
		return fmt.Errorf("rendering takes more than %d steps", maxSteps)
	}
	return nil
}

func (r *runtime) enter(arguments) (jinja.Value, error) {
	if r.callDepth++; r.callDepth > maxDepth {
		return jinja.Undefined(), fmt.Errorf("macros call each other more than %d deep", maxDepth)
	}
	return jinja.Undefined(), r.spend(1)
}

// checkSize inspects a namespace that has just changed. Only through one can a
// value come to hold itself, or keep growing from one pass of a loop to the next.
func (r *runtime) checkSize(value jinja.Value, depth int) error {
	if depth > maxDepth {
		return errors.New("a value holds itself or is nested too deeply")
	}
	var children []jinja.Value
	switch {
	case value.IsString() && len(value.AsString()) > maxStringBytes:
		return fmt.Errorf("a string grows past %d bytes", maxStringBytes)
	case value.IsList():
		children = value.AsList().Items
	case value.IsDict():
		for _, child := range value.AsDict().Data {
			children = append(children, child)
		}
	}
	for _, child := range children {
		if err := r.checkSize(child, depth+1); err != nil {
			return err
		}
	}
	return r.spend(1)
}

func (r *runtime) integerRange(args arguments) (jinja.Value, error) {
	bounds := []int64{0, 0, 1} // start, stop, step
	given := bounds
	if len(args.positional) == 1 {
		given = bounds[1:]
	}
	for i, argument := range args.positional {
		if i >= len(given) || !argument.IsInt() {
			return jinja.None(), errors.New("range takes one to three integers")
		}
		given[i] = argument.AsInt()
	}
	stop, step := bounds[1], bounds[2]
	if step == 0 {
		return jinja.None(), errors.New("the step of a range is zero")
	}
	var items []jinja.Value
	for n := bounds[0]; step > 0 && n < stop || step < 0 && n > stop; n += step {
		if len(items) == maxRange {
			return jinja.None(), fmt.Errorf("a range is longer than %d", maxRange)
		}
		items = append(items, jinja.NewInt(n))
	}
	return jinja.NewList(items), r.spend(len(items))
}
