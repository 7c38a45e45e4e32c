package check_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/tests/metalsim/check"
)

// A suspect is one paragraph of a file in testdata. The first character of a line says what it is:
//
//	'-' code that must be refused
//	'!' a part of the reason for the first fault, which must be on the line above
//	'+' the valid twin of that code
//	'#' a comment
type suspect struct {
	name       string
	code, twin []string
	reason     string
	faultyLine int // counts from 0
}

func readSuspects(t *testing.T, name string) []suspect {
	content, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	var suspects []suspect
	var next suspect
	for number, line := range strings.Split(strings.ReplaceAll(string(content), "\r", "")+"\n", "\n") {
		switch kind, text, _ := strings.Cut(line, " "); kind {
		case "-":
			next.code = append(next.code, text)
		case "!":
			next.name, next.reason, next.faultyLine = fmt.Sprintf("%s#%d", name, number), text, len(next.code)-1
		case "+":
			next.twin = append(next.twin, text)
		case "#":
		default:
			require.Empty(t, line, "%s:%d", name, number+1)
			if next.code != nil {
				require.NotEmpty(t, next.reason, "%s:%d has no reason", name, number)
				suspects = append(suspects, next)
			}
			next = suspect{}
		}
	}
	return suspects
}

// A setting is what stands around the suspects of one file.
type setting struct{ before, after string }

func (s setting) around(lines []string) string {
	return s.before + strings.Join(lines, "\n") + s.after
}

const opening = "#include <metal_stdlib>\nusing namespace metal;\n"

var settings = map[string]setting{
	"declarations.txt": {opening, "\nkernel void entry(device float* out [[buffer(1)]]) { out[0] = 1; }\n"},
	"arguments.txt":    {opening + "kernel void entry(device float* out [[buffer(1)]],\n", "\n) { out[0] = 1; }\n"},
	"statements.txt": {opening + `struct Params { uint count; float scale; };
constant float table[2] = {1, 2};
float sum_two(device const float* x) { return x[0] + x[1]; }
kernel void entry(constant Params& params [[buffer(0)]], device float* out [[buffer(1)]],
                  device const float4* in [[buffer(2)]], uint i [[thread_position_in_grid]]) {
threadgroup float tile[64];
`, "\n}\n"},
}

func TestSuspectsAreRefused(t *testing.T) {
	t.Parallel()
	checker := newChecker(t)
	for file, setting := range settings {
		for _, s := range readSuspects(t, file) {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				var refusal *check.Error
				require.ErrorAs(t, checker.check(t, setting.around(s.code)), &refusal, s.code)
				fault := refusal.Faults[0]
				assert.Contains(t, fault.Reason, s.reason, s.code)
				assert.Equal(t, strings.Count(setting.before, "\n")+1+s.faultyLine, fault.Line, fault)
			})
		}
	}
}

func TestTheirTwinsPass(t *testing.T) {
	t.Parallel()
	checker := newChecker(t)
	var blocks []string
	for _, s := range readSuspects(t, "statements.txt") {
		blocks = append(blocks, fmt.Sprintf("#line 1 %q\n{ %s\n}", s.name, strings.Join(s.twin, "\n")))
	}
	assert.NoError(t, checker.check(t, settings["statements.txt"].around(blocks)))

	for _, file := range []string{"declarations.txt", "arguments.txt"} {
		for _, s := range readSuspects(t, file) {
			if s.twin != nil {
				assert.NoError(t, checker.check(t, settings[file].around(s.twin)), s.name)
			}
		}
	}
}
