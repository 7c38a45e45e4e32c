package shader_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/shader"
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/msl"
)

func FuzzCompile(f *testing.F) {
	files := testdata(f)
	f.Add(string(files["constants/operators.wgsl"].Data))
	f.Add(string(files["constants/builtins.wgsl"].Data))
	for _, kernel := range faultyKernels(f) {
		f.Add(marker.ReplaceAllString(kernel.source, ""))
	}
	f.Add(prelude + kernel("@unroll for (var k = 0u; k < 2; k++) { list[k] = select(x, TABLE[u], k > 0); } set(&x);"))

	corpus, err := filepath.Glob("*/testdata/*.wgsl")
	require.NoError(f, err)
	for _, path := range corpus {
		source, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(string(source))
	}

	f.Fuzz(func(t *testing.T, source string) {
		files["main.wgsl"] = &fstest.MapFile{Data: []byte(source)}
		module, err := shader.Compile(files, "main.wgsl", shader.Options{SplitGrid: true})
		if err == nil {
			verify(t, module)
			// All tensors share one binding, so that no count of them is too large.
			_, err = msl.Emit(module, msl.Options{Bindings: make([]int, len(module.Tensors))})
		}
		if err == nil {
			return
		}
		var fault *ir.Error
		require.ErrorAs(t, err, &fault)
		require.Positive(t, min(fault.Pos.Line, fault.Pos.Column), "%v has no position", err)
		require.NotContains(t, fault.Message, "%!", "the message is badly formatted")
	})
}
