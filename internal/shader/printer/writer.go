// Package printer holds what the targets that write text have in common:
// expressions that know their precedence, scopes of names, and indented lines.
package printer

import (
	"fmt"
	"slices"
	"strings"
)

// Writer collects indented lines.
type Writer struct {
	out    strings.Builder
	indent int
}

// Line adds a line.
func (w *Writer) Line(format string, args ...any) {
	w.out.WriteString(strings.Repeat("    ", w.indent))
	fmt.Fprintf(&w.out, format, args...)
	w.out.WriteByte('\n')
}

// Indented indents the lines that write adds.
func (w *Writer) Indented(write func()) {
	w.indent++
	write()
	w.indent--
}

// Capture empties the writer, and returns the lines that write adds.
func (w *Writer) Capture(write func()) string {
	w.out.Reset()
	write()
	return w.out.String()
}

// Sections joins runs of lines with a blank line between them, leaving out the empty ones.
func Sections(sections []string) string {
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n")
}

// List returns the text of each item, with commas between them.
func List[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}
