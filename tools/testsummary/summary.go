package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// event is a line of go test -json.
type event struct {
	Action, Output string
	test
}

// test names a test, or with no Test its package.
type test struct{ Package, Test string }

func (t test) String() string { return strings.TrimSpace(t.Package + " " + t.Test) }

type summary struct {
	out       io.Writer
	forbidden *regexp.Regexp // may be nil

	running map[test][]string // the output of what has not ended
	skips   map[string][]test // by reason
	tests   map[string]int    // by how they ended

	failedPackages, forbiddenLines int
}

func summarize(in io.Reader, out io.Writer, forbidden *regexp.Regexp) error {
	s := &summary{
		out: out, forbidden: forbidden,
		running: map[test][]string{}, skips: map[string][]test{}, tests: map[string]int{},
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			fmt.Fprintln(out, lines.Text())
			continue
		}
		s.add(e)
	}
	if err := lines.Err(); err != nil {
		return err
	}
	s.printSkips()
	fmt.Fprintf(out, "%d passed, %d failed, %d skipped\n", s.tests["pass"], s.tests["fail"], s.tests["skip"])
	return s.verdict()
}

func (s *summary) add(e event) {
	switch e.Action {
	case "build-output":
		fmt.Fprint(s.out, e.Output)
	case "output":
		s.running[e.test] = append(s.running[e.test], e.Output)
		if s.forbidden != nil && s.forbidden.MatchString(e.Output) {
			s.forbiddenLines++
			fmt.Fprintf(s.out, "Forbidden output from %s: %s", e.test, e.Output)
		}
	case "pass", "fail", "skip":
		if e.Test == "" {
			s.endPackage(e)
		} else {
			s.endTest(e)
		}
	}
}

func (s *summary) endTest(e event) {
	s.tests[e.Action]++
	switch e.Action {
	case "fail":
		s.printOutput(e.test)
	case "skip":
		reason := skipReason(s.running[e.test])
		s.skips[reason] = append(s.skips[reason], e.test)
	}
	delete(s.running, e.test)
}

func (s *summary) endPackage(e event) {
	switch e.Action {
	case "fail":
		s.failedPackages++
		// A crash or a timeout is reported in a test that never ends.
		for t, output := range s.running {
			if t.Package == e.Package && t.Test != "" {
				if !strings.HasPrefix(output[len(output)-1], "=== PAUSE") {
					fmt.Fprintln(s.out, "Did not end:", t)
				}
				s.printOutput(t)
			}
		}
		s.printOutput(e.test)
	case "pass":
		if output := s.running[e.test]; len(output) > 0 {
			fmt.Fprint(s.out, output[len(output)-1]) // the "ok" line
		}
	}
	maps.DeleteFunc(s.running, func(t test, _ []string) bool { return t.Package == e.Package })
}

func (s *summary) printOutput(t test) {
	for _, line := range s.running[t] {
		if !strings.HasPrefix(line, "=== ") {
			fmt.Fprint(s.out, line)
		}
	}
}

var logPrefix = regexp.MustCompile(`^\s+\S+\.go:\d+: `)

// skipReason returns the last message that a test logged, on one line.
func skipReason(output []string) string {
	message := ""
	for _, line := range output {
		if prefix := logPrefix.FindString(line); prefix != "" {
			message = line[len(prefix):]
		} else if strings.HasPrefix(line, "        ") {
			message += line
		}
	}
	return cmp.Or(strings.Join(strings.Fields(message), " "), "no reason given")
}

func (s *summary) printSkips() {
	for _, reason := range slices.Sorted(maps.Keys(s.skips)) {
		fmt.Fprintf(s.out, "Skipped: %s\n", reason)
		names := map[string][]string{}
		for _, t := range s.skips[reason] {
			names[t.Package] = append(names[t.Package], t.Test)
		}
		for _, path := range slices.Sorted(maps.Keys(names)) {
			fmt.Fprintf(s.out, "    %s: %s\n", path, strings.Join(names[path], ", "))
		}
	}
}

func (s *summary) verdict() error {
	switch {
	case s.failedPackages > 0 || s.tests["fail"] > 0:
		return errors.New("a test or a build failed")
	case s.forbiddenLines > 0:
		return fmt.Errorf("%d lines of output match %q", s.forbiddenLines, s.forbidden)
	case s.tests["pass"] == 0:
		return errors.New("no test passed")
	}
	return nil
}
