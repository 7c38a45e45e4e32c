package main

import (
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/shader/spirv/spirvtest"
)

var sources = map[string]string{
	"lib/gain.wgsl": "override GAIN: f32;\nfn amplify(x: f32) -> f32 { return GAIN * x; }\n",
	"lib/bad.wgsl":  "fn amplify(x: f32) -> f32 {\n    return absent;\n}\n",
	"kernels/scale.wgsl": `@if(BROKEN) import package::lib::bad::amplify;
@else import package::lib::gain::amplify;
override BROKEN: bool;
override THREADS: u32;
var<storage, read_write> values: array<f32>;
@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] = amplify(values[id.x]); }
`,
	"sum.wgsl": `var<storage, read_write> values: array<f32>;
@compute @workgroup_size(32)
fn main() { values[0] = subgroupAdd(values[1]); }
`,
}

const scale = "-root src -D THREADS=0x40 -D GAIN=2.5 -D BROKEN=false"

// enterProject moves to a new folder that has the sources under src.
func enterProject(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, source := range sources {
		path := filepath.Join("src", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(source), 0o666))
	}
}

func runLine(line string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	return run(strings.Fields(line), &out, &errs), out.String(), errs.String()
}

func TestEmitsWGSL(t *testing.T) {
	enterProject(t)
	status, stdout, stderr := runLine(scale + " src/kernels/scale.wgsl")
	require.Zero(t, status, stderr)
	assert.Contains(t, stdout, "@workgroup_size(64")
	assert.Contains(t, stdout, "2.5")
	assert.NotContains(t, stdout, "import")
}

func TestEmitsSPIRV(t *testing.T) {
	enterProject(t)
	status, stdout, stderr := runLine("-target spirv -o sum.spv src/sum.wgsl")
	require.Zero(t, status, stderr)
	assert.Empty(t, stdout)
	data, err := os.ReadFile("sum.spv")
	require.NoError(t, err)
	words := make([]uint32, len(data)/4)
	_, err = binary.Decode(data, binary.LittleEndian, words)
	require.NoError(t, err)
	assert.Equal(t, uint32(0x07230203), words[0])
	spirvtest.Validate(t, words)
}

func TestEmitsMSL(t *testing.T) {
	enterProject(t)
	status, stdout, stderr := runLine("-target msl src/sum.wgsl")
	require.Zero(t, status, stderr)
	assert.Contains(t, stdout, "device float* values [[buffer(1)]]")
	assert.Contains(t, stdout, "values[0] = simd_sum(values[1]);")
}

func TestErrors(t *testing.T) {
	enterProject(t)
	for line, want := range map[string]string{
		scale + " -D BROKEN=true src/kernels/scale.wgsl":  `^src.lib.bad\.wgsl:2:12: .*absent.*\n$`,
		scale + " -D THREADS=true src/kernels/scale.wgsl": `^src.kernels.scale\.wgsl:\d+:\d+: .*THREADS`,

		"src/sum.wgsl":               `^src.sum\.wgsl:\d+:\d+: .*subgroup`,
		"src/absent.wgsl":            `^src.absent\.wgsl:1:1: cannot read`,
		"-root src/lib src/sum.wgsl": "not inside the root",
		"-target hlsl src/sum.wgsl":  `the target is "hlsl"`,
		"-D THREADS src/sum.wgsl":    "want NAME=VALUE",
		"-D GAIN=NaN src/sum.wgsl":   "want true, false or a finite number",
		"":                           "^usage:",
		"src/sum.wgsl src/sum.wgsl":  "^usage:",
		"-metal out":                 "^usage:",
		"-metal out src/sum.wgsl":    "^usage:",
		"-portable out":              "^usage:",
	} {
		status, _, stderr := runLine("-o out " + line)
		assert.NotZero(t, status, line)
		assert.Regexp(t, want, stderr, line)
		assert.NoFileExists(t, "out", line)
	}
}

func readFolder(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = strings.ReplaceAll(string(content), "\r\n", "\n")
	}
	return files
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for folder, flag := range map[string]string{"wgsl": "-portable", "msl": "-metal"} {
		t.Run(folder, func(t *testing.T) {
			advice := "is stale: run `go generate ./" + folder + "`"
			committed := readFolder(t, "../../"+folder+"/generated")
			t.Chdir(t.TempDir())
			status, _, stderr := runLine(flag + " generated")
			require.Zero(t, status, stderr)
			fresh := readFolder(t, "generated")

			require.Equal(t, slices.Sorted(maps.Keys(fresh)), slices.Sorted(maps.Keys(committed)), "%s/generated %s", folder, advice)
			for name, content := range fresh {
				assert.True(t, content == committed[name], "%s/generated/%s %s", folder, name, advice)
			}
		})
	}
}

func TestOnlyGeneratedFilesAreReplaced(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "source.wgsl"), []byte("mine"), 0o666))
	require.NoError(t, replaceGenerated(dir, map[string][]byte{"kept.wgsl": []byte(generatedMark), "stale.wgsl": []byte(generatedMark)}))
	require.NoError(t, replaceGenerated(dir, map[string][]byte{"kept.wgsl": []byte(generatedMark + "anew")}))
	want := map[string]string{"source.wgsl": "mine", "kept.wgsl": generatedMark + "anew"}
	assert.Equal(t, want, readFolder(t, dir))

	require.ErrorContains(t, replaceGenerated(dir, map[string][]byte{"source.wgsl": []byte(generatedMark)}), "source.wgsl was not generated")
	assert.Equal(t, want, readFolder(t, dir))
}

func FuzzDefine(f *testing.F) {
	for _, seed := range []string{"A=true", "A=-3", "A=0x10", "A=1e-6", "=1", "A=Inf"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, definition string) {
		k := kernel{constants: map[string]any{}}
		if k.define(definition) != nil {
			assert.Empty(t, k.constants)
			return
		}
		name, _, _ := strings.Cut(definition, "=")
		assert.NotNil(t, k.constants[name])
	})
}
