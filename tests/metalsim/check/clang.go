package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/weft/weft/tests/metalsim/internal/cache"
)

// clang runs the compiler that a Config names.
type clang struct{ Config }

// languageFlags make C++14 as near to MSL as flags can. The target is fixed so that a verdict
// does not depend on the host; nothing is generated for it.
var languageFlags = []string{
	"--target=x86_64-linux-gnu", "-std=c++14", "-nostdinc", "-fno-trigraphs", "-fno-digraphs",
	"-fno-exceptions", "-fno-rtti", "-fno-builtin", "-flax-vector-conversions=none",
	"-Xclang", "-cl-single-precision-constant",
	"-fno-color-diagnostics", "-fno-caret-diagnostics", "-fno-spell-checking",
	"-Wno-ignored-attributes", "-Wno-noderef", "-D__METAL__",
}

// prelude precedes the rewritten source. The header defines thread as nothing, since
// address_space(0) is a space of its own to clang. An attribute that changes no conversion keeps
// the word in the types of the syntax tree, so that a pointer without it shows.
const prelude = `#undef thread
#define thread __attribute__((noderef))
#line 1 "` + defaultFile + `"
`

// withoutConstruction keeps clang from constructing threadgroup variables, which it cannot do in
// an address space and Metal does not do at all.
func withoutConstruction(rewritten string) string {
	return strings.ReplaceAll(rewritten, "static threadgroup", "__attribute__((loader_uninitialized)) static threadgroup")
}

// preprocess expands the macros of a source that includes nothing.
func (c clang) preprocess(ctx context.Context, source string) (expanded string, faults []Fault, err error) {
	return c.run(ctx, "#line 1 \""+defaultFile+"\"\n"+strings.TrimPrefix(source, byteOrderMark), "-E", "-undef", "-x", "c++", "-")
}

// dumpTree compiles a rewritten source. The dump leaves out the header, since that is precompiled.
func (c clang) dumpTree(ctx context.Context, rewritten string) (dump string, faults []Fault, err error) {
	header, err := c.precompiledHeader(ctx)
	if err != nil {
		return "", nil, err
	}
	flags := append(c.headerFlags(), "-include-pch", header, "-fsyntax-only", "-Xclang", "-ast-dump")
	for _, warning := range slices.Sorted(refusingWarnings.all()) {
		flags = append(flags, "-W"+warning)
	}
	return c.run(ctx, prelude+strings.TrimPrefix(rewritten, byteOrderMark), append(flags, "-x", "c++", "-")...)
}

func (c clang) headerFlags() []string {
	return []string{"-DMETALSIM_CHECK", "-isystem", c.Include, "-Xclang", "-fno-pch-timestamp"}
}

// run gives clang its input, and returns its output and the faults that it found in the input.
func (c clang) run(ctx context.Context, input string, flags ...string) (output string, faults []Fault, err error) {
	version := []string{fmt.Sprintf("-D__METAL_VERSION__=%d", c.Version)}
	if c.Version >= bfloatVersion {
		version = append(version, "-D__HAVE_BFLOAT__")
	}
	command := exec.CommandContext(ctx, c.Clang, slices.Concat(languageFlags, version, flags)...)
	var stdout, stderr strings.Builder
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	err = command.Run()
	if ctx.Err() != nil {
		return "", nil, ctx.Err()
	}
	faults = parseDiagnostics(stderr.String(), c.Include)
	if err != nil && len(faults) == 0 {
		return "", nil, fmt.Errorf("%s: %w\n%s", c.Clang, err, stderr.String())
	}
	return stdout.String(), faults, nil
}

// precompiledHeader returns the path of metal_stdlib's precompiled form, which it makes if need be.
func (c clang) precompiledHeader(ctx context.Context) (string, error) {
	key, err := c.headerKey()
	if err != nil {
		return "", err
	}
	return cache.Entry(c.Cache, "check-"+key+".pch", func(path string) error {
		flags := append(c.headerFlags(), "-fpch-instantiate-templates", "-o", path, "-x", "c++-header", "-")
		_, faults, err := c.run(ctx, "#include <"+standardHeader+">\n", flags...)
		if len(faults) > 0 {
			err = errors.New(faults[0].String())
		}
		if err != nil {
			return fmt.Errorf("precompile %s: %w", standardHeader, err)
		}
		return nil
	})
}

// headerKey is a digest of all that the precompiled header depends on.
func (c clang) headerKey() (string, error) {
	program, err := exec.LookPath(c.Clang)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(program)
	if err != nil {
		return "", err
	}
	headers, err := cache.TakeSnapshot(c.Include)
	if err != nil {
		return "", err
	}
	return cache.Digest(program, info.Size(), info.ModTime().UnixNano(), c.Version, languageFlags, c.headerFlags(), headers.Digest()), nil
}
