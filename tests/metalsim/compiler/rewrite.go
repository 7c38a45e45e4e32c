package compiler

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A Translation is an MSL source as C++ for the emulator's metal_stdlib. Every line keeps its
// number, so that diagnostics and faults name the source's own.
type Translation struct {
	// Checked is the text for the check build.
	Checked string
	// Run is the text for the run build. It also gives shifts and remainders MSL's meaning, tells
	// the worker of threadgroup variables, and ends with an entry point for each kernel.
	Run string

	kernels      []kernelFunction
	usesMatrices bool
	usesBfloat   bool
}

// An edit replaces some bytes of the source, or with none inserts.
type edit struct {
	start, end int
	text       string
	runOnly    bool
}

type rewriter struct {
	*code
	source string
	edits  []edit
	// vectorNames are the aliases and template parameters that may stand for a vector.
	vectorNames map[string]bool
}

var (
	matrixName = regexp.MustCompile(`^(make_filled_)?simdgroup_(matrix|\w+8x8)$`)
	bfloatName = regexp.MustCompile(`^(packed_|simdgroup_)?bfloat([234]|8x8)?$`)
)

// Rewrite translates a source that needs no preprocessing: it neither expands macros nor
// evaluates conditions, which [Compiler.Translate] does first. The error is an *Error.
func Rewrite(source string) (*Translation, error) {
	tokens, directives := scan(source)
	paired, err := pairBrackets(tokens)
	if err != nil {
		return nil, err
	}
	r := &rewriter{code: paired, source: source, vectorNames: map[string]bool{}}
	for _, line := range directives {
		// Pragmas only ask for unrolling, which would slow the build, and may name macros that are gone.
		if directiveName(line) == "pragma" {
			r.blank(line.offset, line.end())
		}
	}
	kernels, err := r.rewriteKernels()
	if err != nil {
		return nil, err
	}
	r.rewriteExpressions()

	names := func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(tokens, func(t token) bool { return t.kind == word && pattern.MatchString(t.text) })
	}
	return &Translation{
		Checked:      r.apply(false),
		Run:          r.apply(true) + entryPoints(kernels),
		kernels:      kernels,
		usesMatrices: names(matrixName),
		usesBfloat:   names(bfloatName),
	}, nil
}

// insert puts text before token i.
func (r *rewriter) insert(i int, text string) {
	r.edits = append(r.edits, edit{start: r.at(i).offset, end: r.at(i).offset, text: text})
}

// appendForRun puts text after token i, in the run build alone.
func (r *rewriter) appendForRun(i int, text string) {
	r.edits = append(r.edits, edit{start: r.at(i).end(), end: r.at(i).end(), text: text, runOnly: true})
}

func (r *rewriter) replace(i int, text string) {
	r.edits = append(r.edits, edit{start: r.at(i).offset, end: r.at(i).end(), text: text})
}

// blank turns some bytes into spaces, but keeps their line breaks.
func (r *rewriter) blank(start, end int) {
	spaces := []byte(r.source[start:end])
	for i, c := range spaces {
		if c != '\n' {
			spaces[i] = ' '
		}
	}
	r.edits = append(r.edits, edit{start: start, end: end, text: string(spaces)})
}

// apply makes the edits, those at one place in the order in which they were asked for.
func (r *rewriter) apply(forRun bool) string {
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var result strings.Builder
	done := 0
	for _, next := range r.edits {
		if next.start < done || next.runOnly && !forRun { // the first is an edit within a blanked attribute
			continue
		}
		result.WriteString(r.source[done:next.start])
		result.WriteString(next.text)
		done = next.end
	}
	result.WriteString(r.source[done:])
	return result.String()
}
