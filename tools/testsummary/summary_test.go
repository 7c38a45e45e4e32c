package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// summarizeTests runs go test on a package of the given functions.
func summarizeTests(t *testing.T, functions string, forbidden *regexp.Regexp) (string, error) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, fstest.MapFS{
		"go.mod":         {Data: []byte("module sample\n")},
		"sample_test.go": {Data: []byte("package sample\nimport \"testing\"\nfunc TestFine(t *testing.T) { t.Log(`chatter`) }\n" + functions)},
	}))
	command := exec.CommandContext(t.Context(), "go", "test", "-json", "-vet=off")
	command.Dir = folder
	events, _ := command.Output() // it fails when the sample does
	require.NotEmpty(t, events)

	var out strings.Builder
	err := summarize(bytes.NewReader(events), &out, forbidden)
	return out.String(), err
}

func TestSkipsAreNamedWithTheirReasons(t *testing.T) {
	out, err := summarizeTests(t, `
		func TestA(t *testing.T) { t.Log("looking"); t.Skip("no\ndriver") }
		func TestB(t *testing.T) { t.Run("part", func(t *testing.T) { t.Skip("no driver") }) }
		func TestC(t *testing.T) { t.SkipNow() }`, nil)
	require.NoError(t, err)
	okLine, rest, _ := strings.Cut(out, "\n")
	assert.Regexp(t, `^ok\s+sample`, okLine)
	assert.Equal(t, `Skipped: no driver
    sample: TestA, TestB/part
Skipped: no reason given
    sample: TestC
2 passed, 0 failed, 3 skipped
`, rest)
}

func TestFailuresAreShown(t *testing.T) {
	for want, functions := range map[string]string{
		"wrong sum":          `func TestA(t *testing.T) { t.Error("wrong sum") }`,
		"panic: in a thread": `func TestA(t *testing.T) { go panic("in a thread"); select {} }`,
		"sample TestA\n":     `func TestA(t *testing.T) { go panic("names no test"); select {} }`,
		"undefined: absent":  `func TestA(t *testing.T) { absent() }`,
	} {
		out, err := summarizeTests(t, functions, nil)
		require.ErrorContains(t, err, "failed")
		assert.Contains(t, out, want)
		assert.NotContains(t, out, "chatter")
	}
}

func TestForbiddenOutputFails(t *testing.T) {
	out, err := summarizeTests(t, `func TestA(t *testing.T) { println("Validation Error: 7") }`, regexp.MustCompile("Validation"))
	require.ErrorContains(t, err, "1 lines of output match")
	assert.Contains(t, out, "sample TestA: Validation Error: 7")
}

func TestRunningNothingFails(t *testing.T) {
	assert.ErrorContains(t, summarize(strings.NewReader(""), io.Discard, nil), "no test passed")
}

func FuzzSummarize(f *testing.F) {
	f.Add(`{"Action":"output","Package":"p","Test":"T","Output":"    a.go:1: why\n"}` + "\n" + `{"Action":"skip","Package":"p","Test":"T"}`)
	f.Add(`{"Action":"pass","Package":"p"}` + "\nnot JSON")
	f.Fuzz(func(t *testing.T, events string) {
		var out strings.Builder
		_ = summarize(strings.NewReader(events), &out, nil)
		assert.True(t, strings.HasSuffix(out.String(), " skipped\n"))
	})
}
