// Package check stands in for the front end of Apple's Metal compiler, so that a kernel which
// runs under emulation is likely to compile on a Mac, and to mean the same there.
//
// clang accepts far more than the Metal Shading Language does, so the check is an allow-list. A
// source passes three stages, and the first that finds a fault refuses it:
//
//  1. Its directives and, once preprocessed, its words, literals and attributes.
//  2. clang, on the source as the emulator rewrites it, with address spaces in the types.
//  3. The syntax tree of its own declarations: kinds of node and of cast, variables, functions,
//     the arguments of kernels, and what uses a comparison of vectors.
//
// Some valid MSL is refused, because clang would give it another meaning or because no list has
// it yet. The lists are in language.go and library.go. Add to them only what Apple's
// specification describes, or what is known to compile on a Mac.
package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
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

const defaultVersion = 310

// Source checks one MSL source. Rewritten is the same source as C++, line for
// line, without the entry points that the emulator generates. The error is an
// *Error if the source is refused; any other means that the check did not run.
func Source(ctx context.Context, config Config, original, rewritten string) error {
	config.Version = cmp.Or(config.Version, defaultVersion)
	include, err := filepath.Abs(config.Include)
	if err != nil {
		return fmt.Errorf("check MSL: %w", err)
	}
	config.Include = include
	if config.Cache == "" {
		folder, err := os.MkdirTemp("", "metalsim-check")
		if err != nil {
			return fmt.Errorf("check MSL: %w", err)
		}
		defer os.RemoveAll(folder)
		config.Cache = folder
	}
	source := scan(original)
	faults := &report{original: source.lines}
	if err := runStages(ctx, clang{config}, faults, source, original, rewritten); err != nil {
		return fmt.Errorf("check MSL: %w", err)
	}
	return faults.err()
}

// runStages adds to faults those of the first stage that finds any.
func runStages(ctx context.Context, compiler clang, faults *report, source text, original, rewritten string) error {
	if checkDirectives(faults, source); faults.any() {
		return nil
	}
	expanded, diagnostics, err := compiler.preprocess(ctx, withoutIncludes(original, source))
	if faults.addDiagnostics(source.lines, diagnostics); err != nil || faults.any() {
		return err
	}
	words := wordRules{report: faults, text: scan(expanded), version: compiler.Version}
	if words.check(); faults.any() {
		return nil
	}

	rewritten = withoutConstruction(rewritten)
	rewrittenLines := scan(rewritten).lines
	dump, diagnostics, err := compiler.dumpTree(ctx, rewritten)
	if faults.addDiagnostics(rewrittenLines, diagnostics); err != nil || faults.any() {
		return err
	}
	root, err := parseTree(dump)
	if err != nil {
		return err
	}
	declared := checkTree(rewrittenLines, root, &words)
	words.checkNames(declared, includesLibrary(source))
	return nil
}
