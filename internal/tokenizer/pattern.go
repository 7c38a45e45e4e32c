package tokenizer

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/weft/weft/internal/errs"
)

// span is a range of byte offsets.
type span struct{ start, end int }

// filter returns those of the ascending offsets that lie in s.
func (s span) filter(offsets []int) []int {
	from, _ := slices.BinarySearch(offsets, s.start)
	count, _ := slices.BinarySearch(offsets[from:], s.end)
	return offsets[from : from+count]
}

// pattern returns its matches in a text, from left to right.
type pattern func(text string) []span

func newPattern(config patternJSON) (pattern, error) {
	switch {
	case config.Regex != nil:
		return regexPattern(*config.Regex)
	case config.String == nil:
		return nil, errs.Invalid("a pattern is neither a String nor a Regex")
	case *config.String == "":
		return regexPattern("")
	}
	return literalPattern(*config.String), nil
}

func literalPattern(literal string) pattern {
	return func(text string) []span {
		var matches []span
		for end := 0; ; {
			distance := strings.Index(text[end:], literal)
			if distance < 0 {
				return matches
			}
			end += distance + len(literal)
			matches = append(matches, span{end - len(literal), end})
		}
	}
}

// classPattern matches each character of set by itself.
func classPattern(set runeSet) pattern {
	return func(text string) []span {
		var matches []span
		for start, r := range text {
			if set.contains(r) {
				matches = append(matches, span{start, start + utf8.RuneLen(r)})
			}
		}
		return matches
	}
}

func regexPattern(source string) (pattern, error) {
	translated, err := translateRegex(source)
	if err != nil {
		return nil, err
	}
	regex, err := regexp2.Compile(translated, regexp2.OptionMaxBacktrackingStackSize(-1))
	if err != nil {
		// The cause would quote the translation, which runs to pages.
		return nil, errs.Invalid("regex %#q is malformed", source)
	}
	return func(text string) []span {
		// Matching fails only at a stack or time limit, and there is neither.
		found, _ := regex.FindAllStringIndex(text, -1)
		matches := make([]span, len(found))
		for i, match := range found {
			matches[i] = span{match[0], match[1]}
		}
		return matches
	}, nil
}

// replace returns text with every match replaced by content.
func (p pattern) replace(text, content string) string {
	if text == "" {
		return ""
	}
	var out strings.Builder
	done := 0
	for _, match := range p(text) {
		out.WriteString(text[done:match.start])
		out.WriteString(content)
		done = match.end
	}
	out.WriteString(text[done:])
	return out.String()
}
