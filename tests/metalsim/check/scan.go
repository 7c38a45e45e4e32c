package check

import (
	"strconv"
	"strings"
)

// defaultFile is what Metal calls a source that is compiled from a string.
const defaultFile = "program_source"

// A token is a word, a number, a quoted literal or a mark of punctuation.
type token struct {
	Position
	text string
}

func (t token) isWord() bool { return t.text != "" && isLetter(t.text[0]) }

func (t token) isNumber() bool { return startsNumber(t.text) }

// tokens is a run of tokens.
type tokens []token

// text returns the text of token i, or "" past either end.
func (ts tokens) text(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i].text
}

// join returns the texts with nothing between them.
func (ts tokens) join() string {
	var joined strings.Builder
	for _, t := range ts {
		joined.WriteString(t.text)
	}
	return joined.String()
}

// nesting is how each bracket changes the depth.
var nesting = map[string]int{"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

// closing returns the index of the bracket that closes the one at open, or len(ts) if none does.
func (ts tokens) closing(open int) int {
	depth := 0
	for i := open; i < len(ts); i++ {
		if depth += nesting[ts[i].text]; depth <= 0 {
			return i
		}
	}
	return len(ts)
}

// A directive is one line of the preprocessor.
type directive struct {
	Position
	// words follow the #.
	words tokens
	// start and end are its byte offsets in the source.
	start, end int
}

// A text is a scanned source.
type text struct {
	tokens     tokens
	directives []directive
	lines      map[line]string
}

type scanner struct {
	source    string
	offset    int
	lineStart int
	at        Position
	text
}

// scan splits C++ into tokens and directives, following #line and the preprocessor's line markers.
// It refuses nothing: a byte that starts no other token is one by itself.
func scan(source string) text {
	s := scanner{source: source, at: Position{File: defaultFile, Line: 1}}
	s.lines = map[line]string{}
	s.beginLine()
	for s.offset < len(source) {
		start := s.offset
		words := s.logicalLine()
		if words.text(0) == "#" {
			s.directives = append(s.directives, directive{words[0].Position, words[1:], start, s.offset})
			s.followLineDirective(words[1:])
		} else {
			s.tokens = append(s.tokens, words...)
		}
		s.advance(1)
	}
	return s.text
}

// logicalLine reads up to the next newline that is neither escaped nor in a comment.
func (s *scanner) logicalLine() tokens {
	var words tokens
	for s.offset < len(s.source) && s.source[s.offset] != '\n' {
		rest := s.source[s.offset:]
		if blank := blankLength(rest); blank > 0 {
			s.advance(blank)
			continue
		}
		s.at.Column = s.offset - s.lineStart + 1
		length := tokenLength(rest)
		words = append(words, token{s.at, rest[:length]})
		s.advance(length)
	}
	return words
}

func (s *scanner) advance(count int) {
	for end := min(s.offset+count, len(s.source)); s.offset < end; {
		s.offset++
		if s.source[s.offset-1] == '\n' {
			s.at.Line++
			s.beginLine()
		}
	}
}

func (s *scanner) beginLine() {
	s.lineStart = s.offset
	s.lines[s.at.line()], _, _ = strings.Cut(s.source[s.offset:], "\n")
}

func (s *scanner) followLineDirective(words tokens) {
	if words.text(0) == "line" {
		words = words[1:]
	}
	number, err := strconv.ParseUint(words.text(0), 10, 31)
	if err != nil {
		return
	}
	s.at.Line = int(number) - 1
	if file, err := strconv.Unquote(words.text(1)); err == nil {
		s.at.File = file
	}
}

// blankLength measures the space, comment or escaped newline that starts rest.
func blankLength(rest string) int {
	switch {
	case strings.IndexByte(" \t\r\v\f", rest[0]) >= 0:
		return 1
	case strings.HasPrefix(rest, "\\\n"):
		return 2
	case strings.HasPrefix(rest, "\\\r\n"), strings.HasPrefix(rest, byteOrderMark):
		return 3
	case strings.HasPrefix(rest, "//"):
		length := 0
		for piece := range strings.Lines(rest) {
			length += len(piece)
			if !strings.HasSuffix(strings.TrimRight(piece, "\r\n"), "\\") {
				return len(strings.TrimSuffix(rest[:length], "\n"))
			}
		}
		return length
	case strings.HasPrefix(rest, "/*"):
		if end := strings.Index(rest[2:], "*/"); end >= 0 {
			return end + len("/**/")
		}
		return len(rest)
	}
	return 0
}

const byteOrderMark = "\ufeff"

// tokenLength measures the token that starts rest. Operators come a byte at a time, but for those that rules name.
func tokenLength(rest string) int {
	switch {
	case isLetter(rest[0]):
		return wordLength(rest)
	case startsNumber(rest):
		return numberLength(rest)
	case rest[0] == '"' || rest[0] == '\'':
		return quotedLength(rest)
	}
	for _, mark := range [...]string{"::", "->", "..."} {
		if strings.HasPrefix(rest, mark) {
			return len(mark)
		}
	}
	return 1
}

func wordLength(rest string) int {
	length := 0
	for length < len(rest) && (isLetter(rest[length]) || isDigit(rest[length])) {
		length++
	}
	return length
}

func numberLength(rest string) int {
	for i := 1; i < len(rest); i++ {
		c := rest[i]
		exponentSign := (c == '+' || c == '-') && strings.IndexByte("eEpP", rest[i-1]) >= 0
		if !isLetter(c) && !isDigit(c) && c != '.' && c != '\'' && !exponentSign {
			return i
		}
	}
	return len(rest)
}

func quotedLength(rest string) int {
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case '\n':
			return i
		case rest[0]:
			return i + 1
		}
	}
	return len(rest)
}

func startsNumber(s string) bool {
	s = strings.TrimPrefix(s, ".")
	return s != "" && isDigit(s[0])
}

func isLetter(c byte) bool { return c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
