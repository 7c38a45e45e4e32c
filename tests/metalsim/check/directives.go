package check

import (
	"regexp"
	"slices"
	"strings"
)

const standardHeader = "metal_stdlib"

// earlyMacro matches the names that are safe to define before Apple's headers, which name their
// own parameters T, K, Rows, value and so on.
var earlyMacro = regexp.MustCompile(`^[A-Z][A-Z0-9_]{2,}$`)

// checkDirectives checks the source as written, in every branch of its conditions.
func checkDirectives(faults *report, source text) {
	lastInclude := -1
	for i, d := range source.directives {
		if d.isInclude() {
			lastInclude = i
		}
	}
	for i, d := range source.directives {
		refuse := func(at Position, format string, args ...any) { faults.add(source.lines, at, format, args...) }
		switch name := d.words.text(0); {
		case name == "":
		case !directives[name]:
			refuse(d.Position, "the directive #%s is not allowed", name)
		case d.isInclude() && !headers[d.header()]:
			refuse(d.Position, "%s is not one of Metal's headers for compute kernels", d.words[1:].join())
		case name == "define" || name == "undef":
			macro := d.words.text(1)
			if isReserved(macro) || keywords[macro] || strings.HasPrefix(macro, "METAL_") {
				refuse(d.Position, "'%s' is reserved, and cannot name a macro", macro)
			} else if i < lastInclude && name == "define" && !earlyMacro.MatchString(macro) {
				refuse(d.Position, "the macro '%s' could change Apple's headers: define it after #include, or name it with three or more capitals", macro)
			}
		case conditions[name]:
			for _, word := range d.words[1:] {
				if isReserved(word.text) && !predefinedMacros[word.text] {
					refuse(word.Position, "'%s' may have another value in Apple's compiler", word.text)
				}
			}
		}
	}
}

func (d directive) isInclude() bool { return d.words.text(0) == "include" }

// header returns the name between an #include's angle brackets, or "".
func (d directive) header() string {
	if len(d.words) != 4 || d.words.text(1) != "<" || d.words.text(3) != ">" {
		return ""
	}
	return d.words.text(2)
}

func includesLibrary(source text) bool {
	return slices.ContainsFunc(source.directives, func(d directive) bool { return d.isInclude() && d.header() == standardHeader })
}

// withoutIncludes blanks the #include lines, so that the preprocessor leaves MSL's own words alone.
func withoutIncludes(original string, source text) string {
	blanked := []byte(original)
	for _, d := range source.directives {
		for i := d.start; i < d.end && d.isInclude(); i++ {
			if blanked[i] != '\n' {
				blanked[i] = ' '
			}
		}
	}
	return string(blanked)
}
