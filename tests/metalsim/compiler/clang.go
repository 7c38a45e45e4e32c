package compiler

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

var clangNames = []string{"clang++-19", "clang++-20", "clang++-18", "clang++"}

// FindClang returns the path of $METALSIM_CLANG, or else of the first clang++ that is found. Version 19 is the tested one.
func FindClang() (string, error) {
	names, sought := clangNames, strings.Join(clangNames, " or ")
	if name := os.Getenv("METALSIM_CLANG"); name != "" {
		names, sought = []string{name}, name+", which METALSIM_CLANG names"
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("clang is missing: there is no %s (Debian: apt-get install clang-19 libclang-rt-19-dev)", sought)
}

// languageFlags give C++ the arithmetic of MSL.
var languageFlags = []string{
	"-std=c++14", "-nostdinc", "-w", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics",
	"-fsigned-char", "-fno-strict-aliasing", "-fno-math-errno", "-flax-vector-conversions=none",
	// 1.0 is a float.
	"-Xclang", "-cl-single-precision-constant",
	// Every operation on half or bfloat rounds, so that an overflow shows.
	"-Xclang", "-ffloat16-excess-precision=none", "-Xclang", "-fbfloat16-excess-precision=none",
	// A float converts to the nearest integer in range, and NaN to 0.
	"-fno-strict-float-cast-overflow",
}

// sanitizerFlags find faults. MSL defines shifts and conversions that C++ does not, so those have no check.
var sanitizerFlags = []string{
	"-fsanitize=address,alignment,array-bounds,integer-divide-by-zero,signed-integer-overflow,return",
	"-fno-sanitize-recover=all", "-fsanitize-address-use-after-return=never", "-fstrict-flex-arrays=3",
	// Every access calls the worker (gpu/worker/access.cpp), which knows the buffers and looks for races.
	"-fsanitize-address-outline-instrumentation", "-mllvm", "-asan-memory-access-callback-prefix=metalsim_",
	"-mllvm", "-asan-opt-same-temp=0", "-mllvm", "-asan-opt-globals=0",
	// A float that was never set is NaN.
	"-ftrivial-auto-var-init=pattern",
}

var codeFlags = []string{
	"-O1", "-fPIC", "-fno-plt", "-fvisibility=hidden",
	// A report finds its source line on the stack. With DWARF 5, addr2line loses the file's name.
	"-gdwarf-4", "-gline-tables-only", "-fdebug-compilation-dir=.", "-fno-optimize-sibling-calls",
}

// runFlags are the flags of the run build that say what code is made.
func runFlags(options Options) []string {
	math := "-ffp-contract=off"
	if options.FastMath {
		math = "-ffast-math"
	}
	return slices.Concat(languageFlags, sanitizerFlags, codeFlags, processorFlags(), []string{math})
}

// processorFlags turn on the instructions for half and for fused multiply-add where not every
// processor has them.
func processorFlags() []string {
	if runtime.GOARCH == "amd64" && cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return []string{"-mavx2", "-mfma", "-mf16c"}
	}
	return nil
}

// compileSource gives clang a kernel's source, and returns its output. What clang finds wrong
// with the source is an *Error.
func (c *Compiler) compileSource(ctx context.Context, source string, flags ...string) (string, error) {
	flags = slices.Concat(flags, []string{"-fno-caret-diagnostics", "-x", "c++", "-"})
	output, err := c.runClang(ctx, "#line 1 \""+sourceName+"\"\n"+source, flags...)
	if failure := new(clangFailure); errors.As(err, &failure) && failure.blamesSource() {
		return "", &Error{strings.TrimSpace(failure.diagnostics)}
	}
	return output, err
}

func (c *Compiler) runClang(ctx context.Context, input string, flags ...string) (string, error) {
	command := exec.CommandContext(ctx, c.clang, append([]string{"-fno-crash-diagnostics"}, flags...)...)
	var output, diagnostics strings.Builder
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &output, &diagnostics
	err := command.Run()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", &clangFailure{fmt.Errorf("%s: %w", c.clang, err), diagnostics.String()}
	}
	return output.String(), nil
}

type clangFailure struct {
	cause       error
	diagnostics string
}

func (f *clangFailure) Error() string { return f.cause.Error() + "\n" + f.diagnostics }

// blamesSource tells an error at a line of the source from a crash or a failure to link.
func (f *clangFailure) blamesSource() bool { return placedError.MatchString(f.diagnostics) }

var placedError = regexp.MustCompile(`:\d+:\d+: (fatal )?error: `)
