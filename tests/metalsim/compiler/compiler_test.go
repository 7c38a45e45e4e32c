package compiler_test

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/tests/metalsim"
	"github.com/weft/weft/tests/metalsim/compiler"
)

const preamble = "#include <metal_stdlib>\nusing namespace metal;\n"

const emptyKernel = preamble + "kernel void empty() {}\n"

func newCompiler(t *testing.T, config compiler.Config) *compiler.Compiler {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the emulator needs Linux")
	}
	metalsim.Clang(t)
	c, err := compiler.New(config)
	require.NoError(t, err)
	return c
}

func TestReflection(t *testing.T) {
	library, err := newCompiler(t, compiler.Config{Root: ".."}).Compile(t.Context(), preamble+`
#define THREADS 64
struct Params { uint count; packed_float3 scale; };

[[max_total_threads_per_threadgroup(2 * THREADS)]]
kernel void first(constant Params& params [[buffer(0)]],
#if THREADS > 100
                  device bfloat* absent [[buffer(1)]],
#endif
                  device const half4* x [[buffer(1 + 2)]],
                  uint2 id [[thread_position_in_grid]]) {
    threadgroup uchar flag;
    threadgroup float4 tile[THREADS], spare;
    threadgroup half last[3];
}

kernel void second(device float* y [[buffer(30)]]) { simdgroup_store(simdgroup_float8x8(1.0f), y); }
`, compiler.Options{})
	require.NoError(t, err)
	assert.FileExists(t, library.Object)
	assert.True(t, library.UsesMatrices)
	assert.False(t, library.UsesBfloat)
	assert.Equal(t, []compiler.Kernel{
		{Name: "first", MaxThreads: 128, ThreadgroupBytes: 16 + 65*16 + 16, Buffers: []compiler.Buffer{
			{Name: "params", Index: 0, Constant: true, ReadOnly: true, Size: 16, Alignment: 4},
			{Name: "x", Index: 3, ReadOnly: true, Size: 8, Alignment: 8},
		}},
		{Name: "second", Buffers: []compiler.Buffer{{Name: "y", Index: 30, Size: 4, Alignment: 4}}},
	}, library.Kernels)
}

func TestRefusalsNameTheSourceLine(t *testing.T) {
	c := newCompiler(t, compiler.Config{Root: ".."})
	for source, want := range map[string]string{
		"void f() { missing(); }":                                                     `^program_source:3:\d+: error: .*missing`,
		"#define AAA 1\n#line 7 \"own.metal\"\n\nint f() { AAA = 2; }":                `^own.metal:8:\d+: error: `,
		"#if 1\n#error too wide\n#endif":                                              `^program_source:4:\d+: error: too wide`,
		`#include "other.h"`:                                                          `^program_source:3:1: error: .*only the standard library`,
		"void f(device int* p) { threadgroup int* q = p; }":                           `^program_source:3:\d+: error: .*threadgroup`,
		"float4 f(float2 a) { return float4(a, 1); }":                                 `^program_source:3:\d+: error: .*components`,
		"float f(half a) { return as_type<float>(a); }":                               `^program_source:3:\d+: error: .*one size`,
		"bfloat f(bfloat a) { return simd_shuffle(a, 1); }":                           `^program_source:3:\d+: error: .*simd_shuffle`,
		"uint f(uint a) { return max(a, 1); }":                                        `^program_source:3:\d+: error: .*ambiguous`,
		"kernel void k(\nint id [[thread_position_in_grid]]) {}":                      `^program_source:4:\d+: error: `,
		"kernel void k(\ndevice int* y [[buffer(31)]]) {}":                            `^program_source:4:\d+: error: `,
		"kernel void k(device int* x [[buffer(1)]],\ndevice int* y [[buffer(1)]]) {}": `^program_source:4:\d+: error: `,
	} {
		_, err := c.Compile(t.Context(), preamble+source+"\n", compiler.Options{})
		assert.ErrorAs(t, err, new(*compiler.Error), source)
		assert.Regexp(t, want, err, source)
	}
}

func TestCache(t *testing.T) {
	config := compiler.Config{Root: t.TempDir(), Cache: t.TempDir()}
	require.NoError(t, os.CopyFS(filepath.Join(config.Root, "include"), os.DirFS("../include")))
	object := func(source string, options compiler.Options) string {
		library, err := newCompiler(t, config).Compile(t.Context(), source, options)
		require.NoError(t, err)
		return library.Object
	}

	var racers sync.WaitGroup
	for range 2 {
		c := newCompiler(t, config)
		racers.Go(func() {
			_, err := c.Compile(t.Context(), emptyKernel, compiler.Options{})
			assert.NoError(t, err)
		})
	}
	racers.Wait()
	first := object(emptyKernel, compiler.Options{})
	entries, err := filepath.Glob(filepath.Join(filepath.Dir(first), "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{first}, entries)

	require.NoError(t, os.WriteFile(first, []byte("marked"), 0o600))
	content, err := os.ReadFile(object(emptyKernel, compiler.Options{}))
	require.NoError(t, err)
	assert.Equal(t, "marked", string(content), "it is not built again")
	require.NoError(t, os.Remove(first))
	assert.FileExists(t, object(emptyKernel, compiler.Options{}), "unless it has gone")

	assert.NotEqual(t, first, object(emptyKernel+"kernel void another() {}\n", compiler.Options{}))
	assert.NotEqual(t, first, object(emptyKernel, compiler.Options{FastMath: true}))
	require.NoError(t, os.WriteFile(filepath.Join(config.Root, "include", "metal_pack"), nil, 0o600))
	assert.NotEqual(t, first, object(emptyKernel, compiler.Options{}))
}

func TestFindClangNamesWhatIsMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("METALSIM_CLANG", "")
	_, err := compiler.FindClang()
	assert.ErrorContains(t, err, "clang++-19")
	t.Setenv("METALSIM_CLANG", "absent")
	_, err = compiler.FindClang()
	assert.ErrorContains(t, err, "METALSIM_CLANG")
}
