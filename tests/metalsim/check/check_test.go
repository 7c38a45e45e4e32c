package check_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/tests/metalsim"
	"github.com/weft/weft/tests/metalsim/check"
	"github.com/weft/weft/tests/metalsim/compiler"
)

type checker struct {
	check.Config
	compiler *compiler.Compiler
}

func newChecker(t testing.TB) checker {
	clang, cache := metalsim.Clang(t), t.TempDir()
	rewriter, err := compiler.New(compiler.Config{Root: "..", Cache: cache})
	require.NoError(t, err)
	c := checker{check.Config{Clang: clang, Include: filepath.Join("..", "include"), Cache: cache}, rewriter}
	require.NoError(t, c.check(t, opening), "precompiling the header")
	return c
}

var threadgroupVariable = regexp.MustCompile(`(?m)^threadgroup `)

func (c checker) rewrite(t testing.TB, source string) string {
	translation, err := c.compiler.Translate(t.Context(), source)
	if err != nil {
		// The rewriter refuses some faults itself. The check must do so too, on the least of rewriting.
		return threadgroupVariable.ReplaceAllString(source, "static $0")
	}
	return translation.Checked
}

func (c checker) check(t testing.TB, source string) error {
	return check.Source(t.Context(), c.Config, source, c.rewrite(t, source))
}

func read(t testing.TB, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

const kernels = "../../../msl/"

func TestKernelsPass(t *testing.T) {
	t.Parallel()
	checker := newChecker(t)
	for _, folder := range []string{"testdata/", kernels, kernels + "generated/"} {
		paths, err := filepath.Glob(folder + "*.metal")
		require.NoError(t, err)
		require.NotEmpty(t, paths, folder)
		for _, path := range paths {
			assert.NoError(t, checker.check(t, read(t, path)), path)
		}
	}
	for name, options := range map[string][]string{
		"probe.metal": {"BFLOAT"}, "packed_prepare.metal": {"IN_F16"}, "packed_matmul.metal": {"OUT_F16", "BIASED"},
	} {
		source := "#define " + strings.Join(options, " 1\n#define ") + " 1\n" + read(t, kernels+name)
		assert.NoError(t, checker.check(t, source), name)
	}
}

func TestFaultsGiveTheSourcesOwnPlaces(t *testing.T) {
	t.Parallel()
	source := "\ufeff#define WIDTH 4\n#line 1 \"my kernels/a.metal\"\n" + opening + `kernel void a() {
    float2 x = float2(1.0h,   WIDTH);  static int count;
    const float2& y = x;
}`
	for _, source := range []string{source, strings.ReplaceAll(source, "\n", "\r\n")} {
		assert.EqualError(t, newChecker(t).check(t, source),
			"my kernels/a.metal:4:51: error: a variable in a function cannot be static\n"+
				"my kernels/a.metal:5:19: error: 'const float2 &' needs an address space: device, constant, threadgroup or thread")
	}
}

func TestFaultsAreFew(t *testing.T) {
	t.Parallel()
	var refusal *check.Error
	require.ErrorAs(t, newChecker(t).check(t, strings.Repeat("double x; double y;\n", 1000)), &refusal)
	require.Len(t, refusal.Faults, 20)
	assert.Equal(t, check.Position{File: "program_source", Line: 20, Column: 1}, refusal.Faults[19].Position)
}

func TestBfloatNeedsItsVersion(t *testing.T) {
	t.Parallel()
	checker := newChecker(t)
	checker.Version = 300
	for _, statement := range []string{"bfloat x;", "simdgroup_bfloat8x8 x;", "float x = 1.0bf;"} {
		assert.ErrorContains(t, checker.check(t, opening+"kernel void f() { "+statement+" }"), "bfloat needs MSL 3.1, and this is 3.0")
	}
	assert.NoError(t, checker.check(t, opening+"kernel void f() { half bfloat_count; }"))
}

func TestTheLibraryNeedsItsHeaderAndNamespace(t *testing.T) {
	t.Parallel()
	checker := newChecker(t)
	assert.ErrorContains(t, checker.check(t, "float f(float x) { return metal::exp(x); }"), "1:34: error: 'exp' needs #include <metal_stdlib>")
	assert.ErrorContains(t, checker.check(t, "#include <metal_stdlib>\nfloat f(float x) { return exp(x); }"), "2:27: error: use of undeclared")
	assert.NoError(t, checker.check(t, "uint2 f(half x) { return uint2(x); }"))
}

func TestAChangedHeaderIsPrecompiledAgain(t *testing.T) {
	t.Parallel()
	config := newChecker(t).Config
	config.Include = t.TempDir()
	write := func(declarations string) {
		header := fmt.Sprintf("#pragma once\nnamespace metal { %s }\n", declarations)
		require.NoError(t, os.WriteFile(filepath.Join(config.Include, "metal_stdlib"), []byte(header), 0o644))
	}
	const source = opening + "float f() { return exp(1); }\nfloat g() { return erf(1); }\nconstant float unused = 0;"
	rewritten := strings.Replace(source, "constant", "const __attribute__((address_space(2)))", 1)

	write("float exp(float);")
	assert.ErrorContains(t, check.Source(t.Context(), config, source, rewritten), "4:20: error: use of undeclared identifier 'erf'")
	write("float exp(float); float erf(float);")
	assert.EqualError(t, check.Source(t.Context(), config, source, rewritten),
		"program_source:4:20: error: 'erf' is not known to be in Apple's standard library")
}

func TestACheckThatCannotRunIsNoRefusal(t *testing.T) {
	t.Parallel()
	good := newChecker(t).Config
	noClang, noHeaders, noCache := good, good, good
	noClang.Clang, noHeaders.Include, noCache.Cache = filepath.Join(t.TempDir(), "clang"), t.TempDir(), ""
	for _, config := range []check.Config{noClang, noHeaders} {
		err := check.Source(t.Context(), config, opening, opening)
		require.ErrorContains(t, err, "check MSL: ")
		assert.NotErrorAs(t, err, new(*check.Error))
	}
	assert.NoError(t, check.Source(t.Context(), noCache, opening, opening))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, check.Source(cancelled, good, opening, opening), context.Canceled)
}

func BenchmarkSource(b *testing.B) {
	checker := newChecker(b)
	for _, name := range []string{"norm", "matmul_vector_affine4", "attention_matrix"} {
		source := read(b, kernels+"generated/"+name+".metal")
		rewritten := checker.rewrite(b, source)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, check.Source(b.Context(), checker.Config, source, rewritten))
			}
		})
	}
}
