package check

import (
	"regexp"
	"slices"
	"strings"
)

var (
	warningOption = regexp.MustCompile(` \[-W([\w+-]+)\]$`)
	rewording     = strings.NewReplacer("variable with 'loader_uninitialized' attribute", "a threadgroup variable")
)

// parseDiagnostics returns clang's errors, and its warnings that refuse a source. A fault inside
// the headers of the include folder moves to the place in the source that led there.
func parseDiagnostics(output, include string) []Fault {
	var faults []Fault
	unplaced := false
	for row := range strings.Lines(output) {
		at, rest, found := cutPosition(strings.TrimRight(row, "\r\n"))
		severity, message, _ := strings.Cut(strings.TrimPrefix(rest, ": "), ": ")
		if !found {
			continue
		}
		inSource := !strings.HasPrefix(at.File, include)
		switch {
		case severity == "note":
			if unplaced && inSource {
				faults[len(faults)-1].Position, unplaced = at, false
			}
		case strings.HasSuffix(severity, "error") || severity == "warning" && refuses(message):
			reason := spell(rewording.Replace(warningOption.ReplaceAllString(message, "")))
			if !inSource && len(faults) > 0 {
				at = faults[len(faults)-1].Position // clang gives the way there only once
			}
			faults, unplaced = append(faults, Fault{at, reason}), !inSource
		default:
			unplaced = false
		}
	}
	return faults
}

func refuses(warning string) bool {
	option := warningOption.FindStringSubmatch(warning)
	if option == nil || !refusingWarnings[option[1]] {
		return false
	}
	return !slices.ContainsFunc(metalExtensions, func(start string) bool { return strings.HasPrefix(warning, start) })
}
