package spirv_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/shader"
	"github.com/weft/weft/internal/shader/spirv"
	"github.com/weft/weft/internal/shader/spirv/spirvtest"
)

type constants = map[string]any

var corpus = []struct {
	path      string
	constants constants
}{
	{"floats.wgsl", constants{"HALF": false, "VECTOR": false}},
	{"floats.wgsl", constants{"HALF": false, "VECTOR": true}},
	{"floats.wgsl", constants{"HALF": true, "VECTOR": false}},
	{"floats.wgsl", constants{"HALF": true, "VECTOR": true}},
	{"integers.wgsl", constants{"SIGNED": false, "VECTOR": false}},
	{"integers.wgsl", constants{"SIGNED": false, "VECTOR": true}},
	{"integers.wgsl", constants{"SIGNED": true, "VECTOR": false}},
	{"integers.wgsl", constants{"SIGNED": true, "VECTOR": true}},
	{"control.wgsl", nil},
	{"memory.wgsl", nil},
	{"subgroups.wgsl", nil},
	{"fragments.wgsl", nil},
}

func TestCorpusIsValid(t *testing.T) {
	devices := map[string]spirv.Options{
		"direct":   {MemoryModel: true},
		"indirect": {MemoryModel: true, PushConstantBytes: 8, RoundF16ToEven: true},
		"lavapipe": {MemoryModel: true, DivergentIndices: true},
	}
	for _, kernel := range corpus {
		for device, options := range devices {
			t.Run(fmt.Sprint(kernel.path, kernel.constants, device), func(t *testing.T) {
				module, err := shader.Compile(os.DirFS("testdata"), kernel.path, shader.Options{Constants: kernel.constants})
				require.NoError(t, err)
				binary, err := spirv.Emit(module, options)
				require.NoError(t, err)

				again, err := spirv.Emit(module, options)
				require.NoError(t, err)
				assert.Equal(t, binary, again, "pipeline caches need the same words every time")

				spirvtest.Validate(t, binary.Words)
			})
		}
	}
}

func TestCorpusCallsEveryDocumentedFunction(t *testing.T) {
	var sources strings.Builder
	for _, kernel := range corpus {
		source, err := os.ReadFile("testdata/" + kernel.path)
		require.NoError(t, err)
		sources.Write(source)
	}
	page, err := os.ReadFile("../../../docs/kernel-language.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "## Built-in functions")
	section, _, _ = strings.Cut(section, "\n## ")

	names := regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(section, -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		called := regexp.MustCompile(`\b` + name[1] + `[(<]`).MatchString(sources.String())
		assert.True(t, called, "no kernel in testdata calls %s", name[1])
	}
}
