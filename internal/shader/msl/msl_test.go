package msl_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/shader"
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/msl"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type constants = map[string]any

func compileFile(t *testing.T, path string, values constants) *ir.Module {
	t.Helper()
	module, err := shader.Compile(os.DirFS(filepath.Dir(path)), filepath.Base(path), shader.Options{Constants: values})
	require.NoError(t, err)
	return module
}

func compile(t *testing.T, source string) *ir.Module {
	t.Helper()
	module, err := shader.Compile(fstest.MapFS{"k.wgsl": {Data: []byte(source)}}, "k.wgsl", shader.Options{})
	require.NoError(t, err)
	return module
}

func emit(t *testing.T, module *ir.Module, bindings ...int) string {
	t.Helper()
	kernel, err := msl.Emit(module, msl.Options{Bindings: bindings})
	require.NoError(t, err)
	require.Contains(t, kernel.Source, "kernel void "+kernel.Entry+"(")
	return kernel.Source
}

var goldens = []struct {
	golden, source string
	bindings       []int
}{
	{"control.metal", "../spirv/testdata/control.wgsl", nil},
	{"memory.metal", "../spirv/testdata/memory.wgsl", nil},
	{"sequencing.metal", "../wgsl/testdata/sequencing.wgsl", nil},
	{"spelling.metal", "../wgsl/testdata/spelling.wgsl", nil},
	{"matrices.metal", "testdata/matrices.wgsl", nil},
	{"bindings_apart.metal", "testdata/bindings.wgsl", nil},
	{"bindings_in_pairs.metal", "testdata/bindings.wgsl", []int{0, 0, 1, 1}},
}

// TestGolden pins the text. tests/language checks what such text computes.
func TestGolden(t *testing.T) {
	for _, c := range goldens {
		t.Run(c.golden, func(t *testing.T) {
			module := compileFile(t, c.source, nil)
			text := emit(t, module, c.bindings...)
			assert.Equal(t, compileFile(t, c.source, nil), module, "Emit changed its input")

			path := filepath.Join("testdata", "golden", c.golden)
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
			}
			golden, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, string(golden), text, "if this is intended, run go test -update")
		})
	}
}

func TestGuardsAppearOnlyWhereNeeded(t *testing.T) {
	const kernel = `
		fn f(a: u32, b: u32, i: i32, j: i32, v: vec2i, x: f32) { %s }
		@compute @workgroup_size(1) fn main() { f(1, 2, 3, 4, vec2(5), 6); }`
	for source, want := range map[string]string{
		"let r = a / 3;":                    "r = a / 3u;",
		"let r = a % b;":                    "r = a % max(b, 1u);",
		"let r = i / 3;":                    "r = i / 3;",
		"let r = i / -1;":                   "r = safe_divide(i, -1);",
		"let r = v / vec2(2, -1);":          "r = safe_divide(v, int2(2, -1));",
		"let r = i % 3;":                    "r = safe_remainder(i, 3);",
		"let r = a << 31;":                  "r = a << 31u;",
		"let r = i >> b;":                   "r = i >> (b & 31u);",
		"let r = -i * j + 2;":               "r = int(-uint(i) * uint(j) + 2u);",
		"let r = i32(a) - 127;":             "r = int(a - 127u);",
		"let r = v * 2;":                    "r = int2(uint2(v) * 2u);",
		"let r = clamp(x, 0, 1);":           "r = clamp(x, 0.0f, 1.0f);",
		"let r = clamp(i, 0, j);":           "r = min(max(i, 0), j);",
		"let r = extractBits(a, 4, 8);":     "r = extract_bits(a, 4u, 8u);",
		"let r = extractBits(a, b, 8);":     "r = safe_extract_bits(a, b, 8u);",
		"let r = tanh(f16(x));":             "r = half(precise::tanh(float(half(x))));",
		"var r = a; r /= b;":                "r /= max(b, 1u);",
		"var r = i; r += j;":                "r = int(uint(r) + uint(j));",
		"for (var k = 0; k < j; k++) {}":    "for (int k = 0; k < j; k++) {",
		"for (var k = 0; k <= j; k++) {}":   "k = int(uint(k) + 1u)) {",
		"for (var k = 0; k < j; k += 2) {}": "k = int(uint(k) + 2u)) {",
	} {
		text := emit(t, compile(t, fmt.Sprintf(kernel, source)))
		assert.Contains(t, text, want, source)
		assert.Equal(t, 1+strings.Count(want, "safe_"), strings.Count(text, "inline "), "helpers of %s", source)
	}
}

func TestKernelWithoutArguments(t *testing.T) {
	text := emit(t, compile(t, "@compute @workgroup_size(8, 4, 2) fn start() {}"))
	assert.True(t, strings.HasSuffix(text, "[[max_total_threads_per_threadgroup(64)]]\nkernel void start() {\n}\n"), text)
	assert.NotContains(t, text, "Params")
}

func TestOffsetsAloneMakeParams(t *testing.T) {
	module := compile(t, `
		var<storage> a: array<u32>;
		var<storage> b: array<u32>;
		var<storage, read_write> c: array<u32>;
		@compute @workgroup_size(1) fn main() { c[0] = a[0] + b[0]; }`)
	require.Equal(t, "a", module.Tensors[0].Name)
	assert.NotContains(t, emit(t, module), "buffer(0)")

	shared := emit(t, module, 0, 1, 0)
	assert.Contains(t, shared, "struct Params {\n    uint a_offset;\n    uint c_offset;\n};")
	assert.Contains(t, shared, "device uchar* buffer1 [[buffer(1)]],\n    device const uint* b [[buffer(2)]]\n")
}

func TestMatricesThatMetalLacksHavePositions(t *testing.T) {
	const head = "var<storage, read_write> out: array<f32>;\n@compute @workgroup_size(32)\nfn main() {\n"
	for source, want := range map[string]string{
		"var m: subgroup_matrix_result<f32, 16, 8>; }": `^k.wgsl:4:\d+: Metal has no subgroup_matrix_result<f32, 16, 8>`,

		"out[0] = subgroupMatrixLoad<subgroup_matrix_left<f32, 8, 4>>(&out, 0, false, 8)[0]; }": `^k.wgsl:4:10: .*8×8`,
		"out[0] = f32(subgroup_matrix_result<i32, 8, 8>(1)[0]); }":                              `^k.wgsl:3:\d+: .*f16 or f32`,
		"out[0] = m[0]; }\nvar<private> m: subgroup_matrix_result<f32, 16, 16>;":                `^k.wgsl:5:\d+: Metal has no`,
	} {
		_, err := msl.Emit(compile(t, head+source), msl.Options{})
		require.ErrorAs(t, err, new(*ir.Error), source)
		assert.Regexp(t, want, err.Error())
	}
}

func TestBadBindings(t *testing.T) {
	module := compileFile(t, "testdata/bindings.wgsl", nil)
	for _, bindings := range [][]int{{}, {0, 0}, {0, -1, 0, 0}, {1, 0, 0, 0}, {0, 2, 1, 1}} {
		_, err := msl.Emit(module, msl.Options{Bindings: bindings})
		assert.ErrorIs(t, err, errs.ErrInvalid, "%v", bindings)
	}
}

func TestMoreTensorsThanBuffers(t *testing.T) {
	var declarations, uses strings.Builder
	bindings := make([]int, msl.MaxBindings+1)
	for i := range bindings {
		fmt.Fprintf(&declarations, "var<storage, read_write> t%d: array<u32>;\n", i)
		fmt.Fprintf(&uses, "t%d[0] = 1;", i)
		bindings[i] = i % msl.MaxBindings
	}
	module := compile(t, fmt.Sprintf("%s@compute @workgroup_size(1) fn main() { %s }", &declarations, &uses))
	_, err := msl.Emit(module, msl.Options{})
	require.ErrorIs(t, err, errs.ErrUnsupported)
	assert.Contains(t, emit(t, module, bindings...), "t29 [[buffer(30)]]\n)")
}

func TestNativeKernelIsRefused(t *testing.T) {
	_, err := msl.Emit(&ir.Module{Native: &ir.Native{Entry: "scale"}}, msl.Options{})
	assert.ErrorIs(t, err, errs.ErrInvalid)
}
