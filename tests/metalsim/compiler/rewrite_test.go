package compiler

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

// rewrites gives a source and its text for the check build. M stands for the namespace metalsim.
var rewrites = [][2]string{
	{"x = 1.5h + .5H + 1e3h + 0x1p-3h + 2.bf + 0xbf", "x = 1.5f16 + .5f16 + 1e3f16 + 0x1p-3f16 + bfloat(2.f) + 0xbf"},
	{"float4(a, half2(b))", "M::make<float4>(a, M::make<half2>(b))"},
	{"metal::vec<T, (2)>(a)", "M::make<metal::vec<T, (2)>>(a)"},
	{"static_cast<int2>(a) + static_cast<int>(b)", "M::make<int2>(a) + static_cast<int>(b)"},
	{"using V = uint3; using S = uint; V(S(1))", "using V = uint3; using S = uint; M::make<V>(S(1))"},
	{"float2 f(int a) { float2 v(a, 1); }", "float2 f(int a) { float2 v = M::make<float2>(a, 1); }"},
	{"void f(threadgroup float4 (*rows)[8]);", "void f(threadgroup float4 (*rows)[8]);"},
	{"operator float4() const;", "operator float4() const;"},
	{`// float4(1)` + "\n" + `/* 1.0h */ "int2(" '('`, `// float4(1)` + "\n" + `/* 1.0h */ "int2(" '('`},
	{"int2(a < b)", "M::make<int2>(M::truth(a < b))"},
	{"int2(a < b ? c : d, as_type<int>(e))", "M::make<int2>(a < b ? c : d, as_type<int>(e))"},
	{"if (a < b) return (!c) | (!d + e) | f(g == h);", "if (a < b) return M::truth(!c) | (!d + e) | f(g == h);"},
	{"#pragma unroll(N)\n#define A float4(1)", "#define A float4(1)"},
	{"[[kernel, max_total_threads_per_threadgroup(1 << N)]] void k(device int* y [[buffer(1)]]) {}", "kernel void k(device int* y) {}"},
	{
		"kernel void k() { threadgroup int a[2], b; threadgroup int* p = a; f((threadgroup int*)p); }",
		"kernel void k() { static threadgroup int a[2], b; threadgroup int* p = a; f((threadgroup int*)p); }",
	},
}

func TestRewrite(t *testing.T) {
	for _, test := range rewrites {
		translation, err := Rewrite(test[0])
		require.NoError(t, err, test[0])
		assert.Equal(t, withoutSpaces(strings.ReplaceAll(test[1], "M::", "metalsim::")), withoutSpaces(translation.Checked))
	}
}

func TestOnlyTheRunBuildHasMSLOperators(t *testing.T) {
	const source = "template <class T> struct Box {}; Box<array<int, 2>> b = a << n >> 3u >> 3 + n % 8u % 8;"
	translation, err := Rewrite(source)
	require.NoError(t, err)
	assert.Equal(t, source, translation.Checked)
	assert.Contains(t, translation.Run, "2>> b = a << metalsim::Msl() << n >> 3u >> metalsim::Msl() >> 3 + n % 8u % metalsim::Msl() % 8;")
}

var refusals = [][2]string{
	{"void f() {\n  g(]; }", "program_source:2:5: error: unexpected ']'"},
	{"#line 40 \"scale.metal\"\nvoid f() {", "scale.metal:40:10: error: expected '}'"},
	{"kernel int k() {}", "a kernel is a function that returns void"},
	{"template <typename T> kernel void k() {}", "templates of kernels"},
	{`[[host_name("other")]] kernel void k() {}`, "the attribute 'host_name' on a kernel"},
	{"kernel void k(device int* y) {}", "needs one attribute"},
	{"kernel void k(threadgroup int* y [[threadgroup(0)]]) {}", "the attribute 'threadgroup' on a parameter"},
	{"kernel void k(device int* y [[buffer]]) {}", "needs an index"},
	{"kernel void k(int* y [[buffer(0)]]) {}", "the device or the constant address space"},
	{"kernel void k() { threadgroup int a[2] = {}; }", "cannot have an initializer"},
}

func TestRewriteRefuses(t *testing.T) {
	for _, test := range refusals {
		_, err := Rewrite(test[0])
		assert.ErrorContains(t, err, test[1])
		assert.ErrorAs(t, err, new(*Error))
	}
}

func FuzzRewrite(f *testing.F) {
	for _, test := range append(rewrites, refusals...) {
		f.Add(test[0])
	}
	paths, err := filepath.Glob("../../../msl/*.metal")
	require.NoError(f, err)
	for _, path := range paths {
		source, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(string(source))
	}
	f.Fuzz(func(t *testing.T, source string) {
		translation, err := Rewrite(source)
		if err != nil {
			require.ErrorAs(t, err, new(*Error))
			return
		}
		lines := strings.Count(source, "\n")
		require.Equal(t, lines, strings.Count(translation.Checked, "\n"))
		require.Equal(t, lines, strings.Count(strings.TrimSuffix(translation.Run, entryPoints(translation.kernels)), "\n"))
	})
}
