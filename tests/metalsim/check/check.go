// Package check stands in for the front end of Apple's Metal compiler.
package check

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Config says how to check a source.
type Config struct {
	// Clang is the path of clang++.
	Clang string
	// Include is the folder that holds the emulator's metal_stdlib.
	Include string
	// Cache is a folder in which to keep the precompiled header. Processes may
	// share it. If it is empty, every check reads the header anew.
	Cache string
	// Version is the language version as __METAL_VERSION__ gives it, such as
	// 310 for MSL 3.1, which is the default.
	Version int
}

// Error is the refusal of a source. Its text is one line for each fault, in
// the form "file:line:column: error: reason".
type Error struct{ text string }

func (e *Error) Error() string { return e.text }

// Source checks one MSL source. Rewritten is the same source as C++, line for
// line, without the entry points that the emulator generates. The error is an
// *Error if the source is refused; any other means that the check did not run.
func Source(ctx context.Context, config Config, original, rewritten string) error {
	command := exec.CommandContext(ctx, config.Clang, "-x", "c++", "-std=c++14", "-fsyntax-only",
		"-nostdinc", "-DMETALSIM_CHECK", "-I", config.Include, "-")
	command.Stdin = strings.NewReader(rewritten)
	output, err := command.CombinedOutput()
	if exit := new(exec.ExitError); errors.As(err, &exit) && ctx.Err() == nil {
		return &Error{text: string(output)}
	}
	if err != nil {
		return fmt.Errorf("check MSL: %w", err)
	}
	return nil
}
