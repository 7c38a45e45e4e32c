package compiler

import (
	"iter"
	"maps"
	"strings"
)

// code is a source's tokens with their brackets paired, which is all the structure that
// rewriting needs. The angle brackets of templates are brackets too.
type code struct {
	tokens []token
	// partners gives the index of the other bracket of each pair. A `>>` that closes two
	// templates leads to the outer one.
	partners map[int]int
}

// A span is the tokens from start up to, but without, end.
type span struct{ start, end int }

var (
	closers = map[string]string{"(": ")", "[": "]", "{": "}"}

	libraryTemplates = set(`template static_cast reinterpret_cast const_cast as_type vec array atomic
		numeric_limits simdgroup_matrix make_filled_simdgroup_matrix integral_constant bool_constant
		enable_if enable_if_t conditional conditional_t is_same is_same_v is_integral is_integral_v
		is_floating_point is_floating_point_v is_signed is_signed_v is_unsigned is_unsigned_v`)

	endsDeclaredName = set("( = { ; :")
)

// pairBrackets pairs the brackets of the tokens.
func pairBrackets(tokens []token) (*code, error) {
	c := &code{tokens: tokens, partners: map[int]int{}}
	templates := maps.Clone(libraryTemplates)
	var open []int
	innermost := func(depth int) string {
		if depth > len(open) {
			return ""
		}
		return c.text(open[len(open)-depth])
	}
	closeAt := func(i int) {
		opener := open[len(open)-1]
		open = open[:len(open)-1]
		c.partners[opener], c.partners[i] = i, opener
	}

	declaresTemplate := false
	for i, next := range tokens {
		if declaresTemplate && innermost(1) != "<" && endsDeclaredName[next.text] && c.at(i-1).kind == word {
			templates[c.text(i-1)], declaresTemplate = true, false
		}
		switch next.text {
		case "(", "[", "{":
			open = append(open, i)
		case "<":
			if templates[c.text(i-1)] {
				open = append(open, i)
				declaresTemplate = declaresTemplate || c.text(i-1) == "template"
			}
		case ">":
			if innermost(1) == "<" {
				closeAt(i)
			}
		case ">>":
			if innermost(1) == "<" && innermost(2) == "<" {
				closeAt(i)
				closeAt(i)
			}
		case ")", "]", "}", ";":
			// A `<` that is still open compared a variable with a template's name.
			for innermost(1) == "<" {
				open = open[:len(open)-1]
			}
			if next.text == ";" {
				continue
			}
			if closers[innermost(1)] != next.text {
				return nil, next.errorf("unexpected '%s'", next.text)
			}
			closeAt(i)
		}
	}
	for _, opener := range open {
		if closer := closers[c.text(opener)]; closer != "" {
			return nil, tokens[opener].errorf("expected '%s' to match this '%s'", closer, c.text(opener))
		}
	}
	return c, nil
}

// at returns token i, or an empty token if there is none.
func (c *code) at(i int) token {
	if i < 0 || i >= len(c.tokens) {
		return token{}
	}
	return c.tokens[i]
}

func (c *code) text(i int) string { return c.at(i).text }

func (c *code) isBracket(i int) bool {
	_, paired := c.partners[i]
	return paired
}

// after returns the index that follows token i, or the group that it opens.
func (c *code) after(i int) int { return max(i, c.partners[i]) + 1 }

// inside returns what the bracket at i encloses.
func (c *code) inside(i int) span { return span{i + 1, c.partners[i]} }

// outermost yields the indices of a span, but of each group only its opening bracket.
func (c *code) outermost(s span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := s.start; i < s.end && yield(i); {
			i = c.after(i)
		}
	}
}

// find returns the index of the first of the outermost tokens that is one of the given ones, or
// the span's end.
func (c *code) find(s span, wanted map[string]bool) int {
	for i := range c.outermost(s) {
		if wanted[c.text(i)] {
			return i
		}
	}
	return s.end
}

// from returns all the tokens from i on.
func (c *code) from(i int) span { return span{i, len(c.tokens)} }

var (
	comma     = set(",")
	semicolon = set(";")
)

// list splits a span at its outermost commas.
func (c *code) list(s span) []span {
	var items []span
	for s.start < s.end {
		end := c.find(s, comma)
		items = append(items, span{s.start, end})
		s.start = end + 1
	}
	return items
}

// spell writes a span on one line.
func (c *code) spell(s span) string {
	var texts []string
	for i := s.start; i < s.end; i++ {
		texts = append(texts, c.text(i))
	}
	return strings.Join(texts, " ")
}
