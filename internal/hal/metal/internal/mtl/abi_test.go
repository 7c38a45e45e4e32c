//go:build (darwin || linux) && (amd64 || arm64)

package mtl

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/tests/metalsim"
)

// A callee sees registers, not types. So these tests give each method of the
// table a callee in C with the same signature, which logs its arguments as the
// C compiler finds them. They hold for the architecture that they run on.

const calleePrelude = `
typedef unsigned long Word;
typedef struct { Word a, b, c; } Triple;
Word logged[256], count;
static void put(Word word) { logged[count++] = word; }
`

// What the callees return.
const (
	wordResult   = 0x1122334455667788
	doubleResult = 1234.5
)

// cForms returns the C type of a Go type, the statement that logs a value x of it, and what a callee returns.
func cForms(t reflect.Type) (cType, log, result string) {
	switch t.Kind() {
	case reflect.Struct:
		return "Triple", "put(x.a); put(x.b); put(x.c);", "(Triple){7, 8, 9}"
	case reflect.Bool:
		return "_Bool", "put(x);", "1"
	case reflect.Float64:
		return "double", "", fmt.Sprint(doubleResult)
	case reflect.String:
		return "const char*", "while (*x) put(*x++);", `"text"`
	case reflect.Pointer, reflect.UnsafePointer:
		return "void*", "put(*(Word*)x);", "logged"
	}
	return "Word", "put(x);", fmt.Sprint(uint64(wordResult))
}

func calleeSource(number int, signature reflect.Type) string {
	var params []string
	var body string
	for i, param := range slices.Insert(slices.Collect(signature.Ins()), 1, reflect.TypeFor[selector]()) {
		cType, log, _ := cForms(param)
		params = append(params, fmt.Sprintf("%s p%d", cType, i))
		body += fmt.Sprintf("{ %s x = p%d; %s } ", cType, i, log)
	}
	cType, result := "void", ""
	if signature.NumOut() == 1 {
		cType, _, result = cForms(signature.Out(0))
	}
	return fmt.Sprintf("%s callee%d(%s) { %sreturn %s; }\n", cType, number, strings.Join(params, ", "), body, result)
}

// callLog is the callees' log.
type callLog struct {
	words *[256]uint64
	count *uint64
}

func (l callLog) take() []uint64 {
	words := slices.Clone(l.words[:*l.count])
	*l.count = 0
	return words
}

// bindCallees binds the table's methods to callees. The selector of each is 1000 and its number.
func bindCallees(t testing.TB) callLog {
	source := calleePrelude
	for i, m := range methods {
		source += calleeSource(i, m.target.Type())
	}
	library := buildLibrary(t, source)
	find := func(name string) uintptr {
		found, err := findSymbol([]uintptr{library}, name)
		require.NoError(t, err)
		return found
	}
	for i, m := range methods {
		m.bindMethod(selector(1000+i), find(fmt.Sprint("callee", i)))
	}
	words, count := find("logged"), find("count")
	return callLog{words: *(**[256]uint64)(unsafe.Pointer(&words)), count: *(**uint64)(unsafe.Pointer(&count))}
}

func buildLibrary(t testing.TB, source string) uintptr {
	clang := metalsim.Clang(t)
	path := filepath.Join(t.TempDir(), "callees.so")
	build := exec.Command(clang, "-x", "c", "-", "-O1", "-shared", "-fPIC", "-o", path)
	if runtime.GOOS == "linux" {
		metalsim.Require(t, metalsim.CheckLLD(clang))
		// The test may be running under qemu.
		target := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
		build.Args = append(build.Args, "--target="+target+"-linux-gnu", "-fuse-ld=lld", "-nostdlib")
	}
	build.Stdin = strings.NewReader(source)
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	require.NoError(t, err)
	return library
}

// sample returns an argument that fills its type and differs by seed, and the words that a callee logs for it.
func sample(t reflect.Type, seed uint64) (reflect.Value, []uint64) {
	word := 0x0102030405060700 + seed<<4
	var value any = word
	words := []uint64{word}
	switch t.Kind() {
	case reflect.Struct:
		value, words = Size{uint(word), uint(word + 1), uint(word + 2)}, []uint64{word, word + 1, word + 2}
	case reflect.Bool:
		value, words = true, []uint64{1}
	case reflect.String:
		value, words = "ab", []uint64{'a', 'b'}
	case reflect.Pointer:
		value = new(Error(word))
	case reflect.UnsafePointer:
		value = unsafe.Pointer(&word)
	}
	return reflect.ValueOf(value).Convert(t), words
}

func TestMethodsReachTypedCallees(t *testing.T) {
	log := bindCallees(t)
	results := map[reflect.Kind]any{
		reflect.Struct: "{7 8 9}", reflect.Bool: true, reflect.Float64: doubleResult, reflect.String: "text",
		reflect.UnsafePointer: unsafe.Pointer(log.words),
		reflect.Uintptr:       wordResult, reflect.Uint: wordResult, reflect.Uint64: wordResult, reflect.Int: wordResult,
	}
	for _, m := range methods {
		var args []reflect.Value
		var want []uint64
		for param := range m.target.Type().Ins() {
			value, words := sample(param, uint64(len(args)))
			args, want = append(args, value), append(want, words...)
		}
		// Apple packs the stack arguments of arm64 unlike Linux, so none may get there.
		assert.LessOrEqual(t, len(args)+1, 8, m.name)

		for _, result := range m.target.Call(args) {
			assert.Equal(t, fmt.Sprint(results[result.Kind()]), fmt.Sprint(result), m.name)
		}
		assert.Equal(t, slices.Insert(want, 1, uint64(m.selector)), log.take(), m.name)
	}
}

func TestEncoderReachesTypedCallees(t *testing.T) {
	log := bindCallees(t)
	const commands, encoder = 5, wordResult
	message := func(receiver uint64, name selector, args ...uint64) []uint64 {
		return append([]uint64{receiver, uint64(name)}, args...)
	}

	e := &Encoder{commands: commands}
	require.True(t, e.BeginDispatch(11))
	e.SetWords(3, []uint32{1, 2})
	e.SetBuffer(30, 12, 1<<40)
	e.Dispatch(Size{1 << 33, 2, 3}, Size{4, 5, 6})
	e.Barrier()
	e.Copy(13, 1<<35, 14, 8, 2<<30+4)
	e.Barrier()
	assert.Equal(t, slices.Concat(
		message(commands, commandsComputeEncoder.selector, uint64(DispatchTypeConcurrent)),
		message(encoder, computeSetPipeline.selector, 11),
		message(encoder, computeSetBytes.selector, uint64(uintptr(unsafe.Pointer(&e.words[0]))), 8, 3),
		message(encoder, computeSetBuffer.selector, 12, 1<<40, 30),
		message(encoder, computeDispatch.selector, 1<<33, 2, 3, 4, 5, 6),
		message(encoder, computeBarrier.selector, uint64(BarrierScopeBuffers)),
		message(encoder, encoderEnd.selector),
		message(commands, commandsBlitEncoder.selector),
		message(encoder, blitCopy.selector, 14, 8, 13, 1<<35, 1<<30),
		message(encoder, blitCopy.selector, 14, 8+1<<30, 13, 1<<35+1<<30, 1<<30),
		message(encoder, blitCopy.selector, 14, 8+2<<30, 13, 1<<35+2<<30, 4),
		message(encoder, encoderEnd.selector),
	), log.take())
}

// BenchmarkDispatch times Go's share of encoding a dispatch of three tensors.
func BenchmarkDispatch(b *testing.B) {
	log := bindCallees(b)
	e, params := &Encoder{commands: 1}, make([]uint32, 8)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		e.Barrier()
		e.BeginDispatch(ComputePipelineState(1 + i%2))
		e.SetWords(0, params)
		for index := range 3 {
			e.SetBuffer(1+index, 1, 0)
		}
		e.Dispatch(Size{1, 1, 1}, Size{32, 1, 1})
		*log.count = 0
	}
}
