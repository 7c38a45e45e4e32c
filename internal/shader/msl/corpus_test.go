package msl_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/shader/msl/msltest"
)

// corpus is the other targets' kernels that have no golden file here. With those that do, they call every built-in function.
var corpus = []struct {
	path      string
	constants constants
}{
	{"../spirv/testdata/floats.wgsl", constants{"HALF": false, "VECTOR": false}},
	{"../spirv/testdata/floats.wgsl", constants{"HALF": false, "VECTOR": true}},
	{"../spirv/testdata/floats.wgsl", constants{"HALF": true, "VECTOR": false}},
	{"../spirv/testdata/floats.wgsl", constants{"HALF": true, "VECTOR": true}},
	{"../spirv/testdata/integers.wgsl", constants{"SIGNED": false, "VECTOR": false}},
	{"../spirv/testdata/integers.wgsl", constants{"SIGNED": false, "VECTOR": true}},
	{"../spirv/testdata/integers.wgsl", constants{"SIGNED": true, "VECTOR": false}},
	{"../spirv/testdata/integers.wgsl", constants{"SIGNED": true, "VECTOR": true}},
	{"../spirv/testdata/subgroups.wgsl", nil},
	{"../wgsl/testdata/control.wgsl", nil},
	{"../wgsl/testdata/half.wgsl", nil},
	{"../wgsl/testdata/slots.wgsl", nil},
}

func TestCorpusPassesTheCheckBuild(t *testing.T) {
	for _, kernel := range corpus {
		t.Run(fmt.Sprint(filepath.Base(kernel.path), kernel.constants), func(t *testing.T) {
			t.Parallel()
			module := compileFile(t, kernel.path, kernel.constants)
			source := emit(t, module)
			assert.Equal(t, source, emit(t, module), "pipeline caches need the same text every time")
			msltest.Check(t, source)
		})
	}
	for _, c := range goldens {
		t.Run(c.golden, func(t *testing.T) {
			t.Parallel()
			msltest.Check(t, emit(t, compileFile(t, c.source, nil), c.bindings...))
		})
	}
}
