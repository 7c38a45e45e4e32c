package chat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/errs"
)

// maxBlockDepth bounds how deeply the engine recurses on nested statements.
const maxBlockDepth = 100

// rewrite returns a template that means to the engine what source means to
// Python's Jinja. Each tag stays on its line, for the engine's error messages.
func rewrite(source string) (string, error) {
	tags, err := scan(source)
	if err != nil {
		return "", err
	}
	r := &rewriter{line: 1, own: (&runtime{}).functions()}
	for i, current := range tags {
		r.out.WriteString(strings.Repeat("\n", current.line-r.line))
		r.line = current.line
		if err := r.tag(current, tags[i+1:]); err != nil {
			return "", fmt.Errorf("line %d: %w", current.line, err)
		}
	}
	return r.out.String(), nil
}

type rewriter struct {
	out   strings.Builder
	line  int
	depth int // of open blocks
	own   functionTable
}

// statement and output trim on both sides, so the layout between tags is not printed.
func (r *rewriter) statement(words ...string) {
	fmt.Fprintf(&r.out, "{%%- %s -%%} ", strings.Join(words, " "))
}

func (r *rewriter) output(words ...string) {
	fmt.Fprintf(&r.out, "{{- %s -}} ", strings.Join(words, " "))
}

func (r *rewriter) tag(current tag, following []tag) error {
	words, err := r.redirect(current.words)
	if err != nil {
		return err
	}
	if !current.isStatement {
		r.output("(", strings.Join(words, " "), ") |", filterPrefix+"string")
		return nil
	}
	if r.depth += blockNesting(current); r.depth > maxBlockDepth {
		return errs.Unsupported("blocks nested more than %d deep are not supported", maxBlockDepth)
	}
	switch words[0] {
	case "for":
		return r.loop(words, following)
	case "set":
		return r.assignment(words)
	case "macro", "call":
		r.statement(words...)
		r.output(enterFunction, "()")
	case "endmacro", "endcall":
		r.output(leaveFunction, "()")
		r.statement(words...)
	case "filter":
		if len(words) != 2 {
			return errs.Unsupported("a filter block with arguments or several filters is not supported")
		}
		r.statement(words...)
	default:
		r.statement(words...)
	}
	return nil
}

// blockNesting is 1 for a statement that opens a block and -1 for one that ends it.
func blockNesting(t tag) int {
	switch keyword := t.words[0]; {
	case !t.isStatement:
		return 0
	case strings.HasPrefix(keyword, "end"):
		return -1
	case keyword == "set" && !slices.Contains(t.words, "="),
		slices.Contains([]string{"if", "for", "macro", "call", "filter", "generation"}, keyword):
		return 1
	}
	return 0
}

// loop starts each pass with the variables that the body sets as they were
// outside it. The engine would carry them over from the pass before.
func (r *rewriter) loop(words []string, following []tag) error {
	if words[len(words)-1] == "recursive" {
		return errs.Unsupported("a recursive loop is not supported")
	}
	in := slices.Index(words, "in")
	if in < 0 {
		return errs.Invalid(`a loop lacks "in"`)
	}
	targets := slices.DeleteFunc(slices.Clone(words[1:in]), func(word string) bool { return nesting(word) != 0 })
	source := words[in:]
	if len(targets) == 3 && targets[1] == "," {
		unpackInCondition(targets[0], targets[2], source)
	}

	names := slices.DeleteFunc(assignedInBlock(following), func(name string) bool { return slices.Contains(targets, name) })
	for _, name := range names {
		r.statement("set", outerPrefix+name, "=", name)
	}
	r.statement(slices.Concat([]string{"for"}, targets, source)...)
	r.output(stepFunction, "()")
	for _, name := range names {
		r.statement("set", name, "=", outerPrefix+name)
	}
	return nil
}

// unpackInCondition serves "for key, value in pairs if condition", where the
// engine shows the condition only the whole pair, under the second name.
func unpackInCondition(key, value string, source []string) {
	for i := slices.Index(source, "if"); i > 0 && i < len(source); i++ {
		switch {
		case source[i-1] == ".":
		case source[i] == key:
			source[i] = value + "[0]"
		case source[i] == value:
			source[i] = value + "[1]"
		}
	}
}

// assignedInBlock lists the variables that are set before the current block ends.
func assignedInBlock(tags []tag) []string {
	var names []string
	depth := 0
	for _, t := range tags {
		if depth += blockNesting(t); depth < 0 {
			break
		}
		if t.isStatement && t.words[0] == "set" && len(t.words) > 1 {
			names = append(names, t.words[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *rewriter) assignment(words []string) error {
	target := words[1:]
	equals := slices.Index(words, "=")
	if equals >= 0 {
		target = words[1:equals]
	}
	switch {
	case len(target) == 1:
		r.statement(words...)
	case len(target) == 3 && target[1] == "." && equals >= 0:
		r.statement(append([]string{"set", strings.Join(target, "")}, words[equals:]...)...)
		r.output(checkFunction, "(", target[0], ")")
	default:
		return errs.Unsupported("set %s is not supported", strings.Join(target, " "))
	}
	return nil
}

// redirect sends the filters, methods and tests that this package implements to
// its own functions. All become filters, which the engine binds as tightly as
// Jinja binds each of the three.
func (r *rewriter) redirect(words []string) ([]string, error) {
	word := func(i int) string {
		if i < len(words) {
			return words[i]
		}
		return ""
	}
	var out []string
	for i := 0; i < len(words); i++ {
		next := word(i + 1)
		switch {
		case words[i] == "|" && r.own.has(filterPrefix+next):
			out = append(out, "|", filterPrefix+next)
			i++
		case words[i] == "." && word(i+2) == "(" && r.own.has(methodPrefix+next):
			out = append(out, "|", methodPrefix+next)
			i++
		case words[i] == "is":
			prefix := testPrefix
			if next == "not" {
				prefix = negatedTestPrefix
				i++
			}
			i++
			if !r.own.has(prefix + word(i)) {
				return nil, errs.Unsupported("the test %q is not supported", word(i))
			}
			out = append(out, "|", prefix+word(i))
			if isBareArgument(word(i + 1)) {
				out = append(out, "(", word(i+1), ")")
				i++
			}
		default:
			out = append(out, words[i])
		}
	}
	return out, nil
}

// isBareArgument reports whether word, after a test, is its argument: "is eq 3".
func isBareArgument(word string) bool {
	if word == "" || slices.Contains([]string{"and", "or", "if", "else", "is", "in", "not"}, word) {
		return false
	}
	return !strings.Contains("+-*/%~|.,:=!<>()[]{}", word[:1])
}
