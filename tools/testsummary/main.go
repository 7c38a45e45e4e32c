// Command testsummary condenses the output of go test -json. It prints a line
// for each package and the output of what failed, and then names every test
// that was skipped, with its reason.
//
//	go test -json ./... | go run ./tools/testsummary [-forbid REGEXP]
//
// It fails if a test or a build failed, if no test passed, or if any output matches -forbid.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
)

func main() {
	var forbidden *regexp.Regexp
	flag.Func("forbid", "fail if a line of output matches this `regexp`", func(pattern string) (err error) {
		forbidden, err = regexp.Compile(pattern)
		return err
	})
	flag.Parse()

	if err := summarize(os.Stdin, os.Stdout, forbidden); err != nil {
		fmt.Fprintln(os.Stderr, "testsummary:", err)
		os.Exit(1)
	}
}
