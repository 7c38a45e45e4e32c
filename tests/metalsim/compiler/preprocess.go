package compiler

import (
	"context"
	"regexp"
	"strings"
)

var (
	directiveStart = regexp.MustCompile(`^#\s*([a-z_]*)`)
	libraryInclude = regexp.MustCompile(`^#\s*include\s*<metal_\w+>`)

	includes = set("include include_next import embed")
	// inertDirectives neither change nor remove a token.
	inertDirectives = set("line pragma")

	// predefined are the macros of Apple's compiler that a condition may ask about.
	predefined = []string{"-D__METAL__", "-D__METAL_VERSION__=310", "-D__HAVE_BFLOAT__=1"}
)

// hiddenInclude carries an #include through the preprocessor, whose macros would otherwise erase
// the keywords that the rewriter looks for.
const hiddenInclude = "#pragma metalsim "

func directiveName(line token) string { return directiveStart.FindStringSubmatch(line.text)[1] }

// Translate preprocesses a source, if it has macros or conditions, and rewrites it.
func (c *Compiler) Translate(ctx context.Context, source string) (*Translation, error) {
	source = strings.TrimPrefix(source, "\ufeff")
	_, directives := scan(source)
	hider := &rewriter{source: source}
	needed := false
	for _, line := range directives {
		switch name := directiveName(line); {
		case libraryInclude.MatchString(line.text):
			hider.edits = append(hider.edits, edit{start: line.offset, end: line.offset + len("#"), text: hiddenInclude})
		case includes[name]:
			return nil, line.errorf("a source can include only the standard library")
		case !inertDirectives[name]:
			needed = true
		}
	}
	if !needed {
		return Rewrite(source)
	}
	flags := append([]string{"-E", "-undef", "-nostdinc", "-std=c++14", "-w"}, predefined...)
	expanded, err := c.compileSource(ctx, hider.apply(false), flags...)
	if err != nil {
		return nil, err
	}
	return Rewrite(strings.ReplaceAll(expanded, hiddenInclude, "#"))
}
