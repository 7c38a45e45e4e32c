package compiler

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// sourceName is what Apple's compiler calls a source that it is given as a string.
const sourceName = "program_source"

type tokenKind int

const (
	word tokenKind = iota + 1
	number
	quoted
	punctuation
	directive // a whole line, with its continuations
)

// A position is a place in a source, as its #line directives name it.
type position struct {
	file         string
	line, column int
}

func (p position) errorf(format string, args ...any) *Error {
	return &Error{fmt.Sprintf("%s:%d:%d: error: %s", p.file, p.line, p.column, fmt.Sprintf(format, args...))}
}

type token struct {
	position
	kind   tokenKind
	text   string
	offset int
}

func (t token) end() int { return t.offset + len(t.text) }

// operators are those of more than one character, each before any that it starts with.
var operators = strings.Fields("<<= >>= ... -> :: ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^=")

// lineMarker matches `#line 3 "name"` and the preprocessor's `# 3 "name"`.
var lineMarker = regexp.MustCompile(`^#\s*(?:line\s)?\s*(\d{1,9})(?:\s+"([^"\n]*)")?`)

// scan splits a source into its code and its directives. It accepts anything, and leaves the
// diagnosis of stray characters and open comments to clang.
func scan(source string) (code, directives []token) {
	at := position{file: sourceName, line: 1, column: 1}
	startsLine := true
	for offset := 0; offset < len(source); {
		kind, length := nextToken(source[offset:], startsLine)
		next := token{at, kind, source[offset : offset+length], offset}
		offset += length

		at.column += length
		if last := strings.LastIndexByte(next.text, '\n'); last >= 0 {
			at.line += strings.Count(next.text, "\n")
			at.column = length - last
		}
		switch kind {
		case 0:
			startsLine = startsLine || next.text == "\n"
		case directive:
			directives = append(directives, next)
			at.follow(next.text)
		default:
			code, startsLine = append(code, next), false
		}
	}
	return code, directives
}

// follow applies a directive that names the next line.
func (p *position) follow(directive string) {
	match := lineMarker.FindStringSubmatch(directive)
	if match == nil {
		return
	}
	next, _ := strconv.Atoi(match[1]) // nine digits always fit
	p.line = next - 1
	if match[2] != "" {
		p.file = match[2]
	}
}

// nextToken measures what text starts with. The kind is 0 for a space or a comment.
func nextToken(text string, startsLine bool) (tokenKind, int) {
	first := text[0]
	switch {
	case first <= ' ':
		return 0, 1
	case strings.HasPrefix(text, "\ufeff"):
		return 0, len("\ufeff")
	case strings.HasPrefix(text, "//"):
		return 0, lineLength(text)
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return 0, end + len("/**/")
		}
		return 0, len(text)
	case first == '#' && startsLine:
		return directive, lineLength(text)
	case first == '"' || first == '\'':
		return quoted, quotedLength(text)
	case isDigit(first) || first == '.' && len(text) > 1 && isDigit(text[1]):
		return number, numberLength(text)
	case isLetter(first):
		length := 1
		for length < len(text) && (isLetter(text[length]) || isDigit(text[length])) {
			length++
		}
		return word, length
	}
	for _, operator := range operators {
		if strings.HasPrefix(text, operator) {
			return punctuation, len(operator)
		}
	}
	return punctuation, 1
}

// lineLength stops at the first line break that no backslash precedes.
func lineLength(text string) int {
	for i := range len(text) {
		if text[i] == '\n' && !strings.HasSuffix(strings.TrimSuffix(text[:i], "\r"), `\`) {
			return i
		}
	}
	return len(text)
}

func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '\n':
			return i
		case text[0]:
			return i + 1
		}
	}
	return len(text)
}

func numberLength(text string) int {
	for i := 1; i < len(text); i++ {
		next := text[i]
		signsExponent := (next == '+' || next == '-') && strings.ContainsRune("eEpP", rune(text[i-1]))
		if !isLetter(next) && !isDigit(next) && next != '.' && next != '\'' && !signsExponent {
			return i
		}
	}
	return len(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' }

// set makes a set of the words in a text.
func set(words string) map[string]bool {
	members := map[string]bool{}
	for _, member := range strings.Fields(words) {
		members[member] = true
	}
	return members
}
