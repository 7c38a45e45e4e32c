package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Position is a place in a source, after its #line directives. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

// A Fault is one reason to refuse a source.
type Fault struct {
	Position
	Reason string
}

// String gives the fault as a compiler would: "file:line:column: error: reason".
func (f Fault) String() string {
	return fmt.Sprintf("%s:%d:%d: error: %s", f.File, f.Line, f.Column, f.Reason)
}

// Error is the refusal of a source. Its text is one line for each fault.
type Error struct {
	// Faults holds the first fault of each faulty line, in order. It is never empty.
	Faults []Fault
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Faults))
	for i, fault := range e.Faults {
		lines[i] = fault.String()
	}
	return strings.Join(lines, "\n")
}

// maxFaults keeps one mistake in an unrolled loop from filling the screen.
const maxFaults = 20

// A line names one line of a file.
type line struct {
	file   string
	number int
}

func (p Position) line() line { return line{p.File, p.Line} }

// A report gathers the faults of one source.
type report struct {
	// original is the text of each line as its author wrote it.
	original map[line]string
	faults   []Fault
}

// add records a fault whose position is in the given form of the source, with its column as in the original.
func (r *report) add(form map[line]string, at Position, format string, args ...any) {
	at.Column = originalColumn(r.original[at.line()], form[at.line()], at.Column)
	r.faults = append(r.faults, Fault{at, fmt.Sprintf(format, args...)})
}

func (r *report) addDiagnostics(form map[line]string, diagnostics []Fault) {
	for _, fault := range diagnostics {
		r.add(form, fault.Position, "%s", fault.Reason)
	}
}

func (r *report) any() bool { return len(r.faults) > 0 }

func (r *report) err() error {
	if !r.any() {
		return nil
	}
	slices.SortStableFunc(r.faults, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	faults := slices.CompactFunc(r.faults, func(a, b Fault) bool { return a.line() == b.line() })
	return &Error{Faults: faults[:min(len(faults), maxFaults)]}
}

// originalColumn finds the token at a column of a changed line in the original line: the same
// occurrence of the same text. A token that the original lacks gives way to the next one.
func originalColumn(original, changed string, column int) int {
	if original == changed || original == "" {
		return column
	}
	columns := map[string][]int{}
	for _, t := range scan(original).tokens {
		columns[t.text] = append(columns[t.text], t.Column)
	}
	seen := map[string]int{}
	for _, t := range scan(changed).tokens {
		if t.Column >= column && seen[t.text] < len(columns[t.text]) {
			return columns[t.text][seen[t.text]]
		}
		seen[t.text]++
	}
	return min(column, len(original))
}
