package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ardanlabs/jinja"

	"github.com/weft/weft/internal/errs"
)

// stringMethod is a method of Python's str.
type stringMethod struct {
	maxArguments int
	call         func(text string, args arguments) (jinja.Value, error)
}

// stringMethods returns those that the engine lacks or runs differently from Python.
func stringMethods() map[string]stringMethod {
	return map[string]stringMethod{
		"strip":      stripMethod(strings.TrimFunc),
		"lstrip":     stripMethod(strings.TrimLeftFunc),
		"rstrip":     stripMethod(strings.TrimRightFunc),
		"startswith": affixMethod(strings.HasPrefix),
		"endswith":   affixMethod(strings.HasSuffix),
		"find":       findMethod(strings.Index),
		"rfind":      findMethod(strings.LastIndex),
		"split":      {2, split},
		"join": {1, func(separator string, args arguments) (jinja.Value, error) {
			return join(arguments{positional: []jinja.Value{args.get(1, ""), jinja.NewString(separator)}})
		}},
	}
}

func (m stringMethod) function(name string) function {
	return func(args arguments) (jinja.Value, error) {
		if !args.input().IsString() {
			return jinja.None(), fmt.Errorf("%s is called on %.40s, which is not a string", name, repr(args.input()))
		}
		if count := len(args.positional) - 1; count > m.maxArguments {
			return jinja.None(), errs.Unsupported("%s with %d arguments is not supported", name, count)
		}
		return m.call(args.input().AsString(), args)
	}
}

// isSpace is Python's idea of white space, which includes four separators.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) || 0x1C <= r && r <= 0x1F
}

// stripped says which characters a call of strip or trim removes.
func stripped(args arguments) func(rune) bool {
	characters := args.get(1, "chars")
	if characters.IsNone() {
		return isSpace
	}
	return func(r rune) bool { return strings.ContainsRune(toString(characters), r) }
}

func stripMethod(trim func(string, func(rune) bool) string) stringMethod {
	return stringMethod{1, func(text string, args arguments) (jinja.Value, error) {
		return jinja.NewString(trim(text, stripped(args))), nil
	}}
}

func affixMethod(has func(text, affix string) bool) stringMethod {
	return stringMethod{1, func(text string, args arguments) (jinja.Value, error) {
		affixes := []jinja.Value{args.get(1, "")}
		if affixes[0].IsList() {
			affixes = affixes[0].AsList().Items
		}
		found := slices.ContainsFunc(affixes, func(affix jinja.Value) bool { return has(text, toString(affix)) })
		return jinja.NewBool(found), nil
	}}
}

func findMethod(index func(text, part string) int) stringMethod {
	return stringMethod{1, func(text string, args arguments) (jinja.Value, error) {
		offset := index(text, toString(args.get(1, "")))
		if offset > 0 {
			offset = utf8.RuneCountInString(text[:offset])
		}
		return jinja.NewInt(int64(offset)), nil
	}}
}

func split(text string, args arguments) (jinja.Value, error) {
	maxParts := -1
	if limit := args.get(2, "maxsplit"); limit.IsInt() && limit.AsInt() >= 0 {
		maxParts = int(min(limit.AsInt(), int64(len(text)))) + 1
	}
	separator := args.get(1, "sep")
	switch {
	case separator.IsNone():
		return stringList(splitAtSpace(text, maxParts)), nil
	case toString(separator) == "":
		return jinja.None(), errors.New("split has an empty separator")
	}
	return stringList(strings.SplitN(text, toString(separator), maxParts)), nil
}

func splitAtSpace(text string, maxParts int) []string {
	var parts []string
	for {
		if text = strings.TrimLeftFunc(text, isSpace); text == "" {
			return parts
		}
		end := strings.IndexFunc(text, isSpace)
		if end < 0 || len(parts)+1 == maxParts {
			return append(parts, text)
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
}
