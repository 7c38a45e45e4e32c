package main

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/internal/reference"
)

// applied returns the output of a file, which must be within a chain's tolerance, and what was printed.
func applied(t *testing.T, path string, flags ...string) (out []byte, stdout string) {
	t.Helper()
	output := filepath.Join(t.TempDir(), "out.safetensors")
	r := succeeds(t, append([]string{"apply", path, output}, flags...)...)
	got := readContents(t, output)
	assert.LessOrEqual(t, reference.RelativeError(got.floats(t, "out"), readContents(t, path).floats(t, "want")), 5e-3)
	return got.tensors["out"].Data, r.stdout
}

func chainVector(stack string) string {
	return filepath.Join(testdata, "vectors", "chain_"+stack+".safetensors")
}

// TestApplyVectors runs these on every backend, and package chain compares the placements there.
func TestApplyChainGivesTheSameBitsInEachPlacement(t *testing.T) {
	for _, stack := range []string{"dit", "moss", "te", "vvae"} {
		t.Run(stack, func(t *testing.T) {
			want, _ := applied(t, chainVector(stack), "--backend=cpu")
			for _, placement := range []string{"resident", "mapped", "streamed"} {
				got, profile := applied(t, chainVector(stack), "--backend=cpu", "--placement="+placement, "--profile")
				assert.Equal(t, want, got, placement)
				assert.Contains(t, profile, "2 "+placement)
			}
		})
	}
}

func TestApplyChainWithoutModulationOrAngles(t *testing.T) {
	applied(t, filepath.Join(testdata, "chains", "refiner.safetensors"), "--backend=cpu")
}

func TestApplyChainTakesNoPairsForNoAngles(t *testing.T) {
	var outputs []contents
	for _, change := range []func(contents){
		func(c contents) { delete(c.tensors, "angles") },
		func(c contents) { c.tensors["angles"] = checkpoint.Float32Tensor("", []int{11, 0}, nil) },
	} {
		c := vector(t, "chain_vvae")
		change(c)
		in, out := c.write(t)
		succeeds(t, "apply", "--backend=cpu", in, out)
		outputs = append(outputs, readContents(t, out))
	}
	assert.Equal(t, outputs[0], outputs[1])
}

func TestApplyChainRefusesBadInput(t *testing.T) {
	set := func(key, value string) func(contents) { return func(c contents) { c.metadata[key] = value } }
	remove := func(name string) func(contents) { return func(c contents) { delete(c.tensors, name) } }
	reshape := func(name string, shape ...int) func(contents) { return func(c contents) { c.reshape(name, shape...) } }
	zeros := func(name string, rows, cols int) func(contents) {
		return func(c contents) {
			c.tensors[name] = checkpoint.Float32Tensor(name, []int{rows, cols}, make([]float32, rows*cols))
		}
	}
	for _, test := range []struct {
		stack string
		spoil func(contents)
		want  string
	}{
		{"dit", set("stack", ""), `the metadata has no "stack"`},
		{"dit", set("stack", "unet"), "only dit, moss, refiner, te, vvae"},
		{"dit", set("stack", "te"), "it has dit"},
		{"dit", set("model", "absent.cmf"), "absent.cmf"},
		{"dit", remove("x"), `"x"`},
		{"dit", reshape("x", 38, 128), `tensor "x" is [38 128], and must be [n, H], with 256 on axis 1`},
		{"dit", remove("idx"), `Index is the tensor "idx"`},
		{"dit", remove("mods"), `Tables is the tensor "mods"`},
		{"dit", reshape("mods", 3, 2, 6, 256), `tensor "mods" is [3 2 6 256], and must be [blocks, m, 6, H], with 2 on axis 0`},
		{"dit", reshape("mods", 2, 6, 3, 256), "with 6 on axis 2"},
		{"dit", reshape("angles", 48, 19), `tensor "angles" is [48 19]`},
		{"dit", zeros("angles", 19, 65), `have 64 pairs; Angles is the tensor "angles"`},
		{"dit", zeros("idx", 19, 1), `tensor "idx" is F32 [19 1], and must be U32 [n]`},
		{"dit", func(c contents) { c.tensors["idx"].Data[4] = 3 }, `Index[1] is 3`},
		{"moss", remove("mods"), `Modulation is the tensor "mods"`},
		{"moss", reshape("mods", 3, 512), `tensor "mods" is [3 512]`},
		{"moss", zeros("angles", 19, 48), "with 64 on axis 1"},
		{"moss", zeros("idx", 19, 1), `tensor "idx" is given, and the stack "moss" has no tables`},
		{"te", remove("angles"), `Angles is the tensor "angles"`},
		{"te", zeros("mods", 6, 256), `tensor "mods" is given, and the stack "te" is not modulated`},
		{"vvae", reshape("x", 22, 256), "must be F32 [groups, n, H]"},
		{"vvae", reshape("angles", 22, 12), "with 11 on axis 0"},
		{"vvae", func(c contents) {
			x := c.floats(t, "x")
			x[7] = float32(math.Inf(1))
			c.tensors["x"] = checkpoint.Float32Tensor("x", c.tensors["x"].Shape, x)
		}, "x[7] is +Inf"},
	} {
		c := vector(t, "chain_"+test.stack)
		test.spoil(c)
		in, out := c.write(t)
		fails(t, test.want, "apply", "--backend=cpu", in, out)
		assert.NoFileExists(t, out)
	}
}

func TestApplyRefusesBadChainFlags(t *testing.T) {
	dir := t.TempDir()
	out := filepath.Join(dir, "out")
	for flag, want := range map[string]string{
		"--placement=cloud": "want automatic, resident, mapped or streamed",
		"--guards=2,3":      "want three integers",
		"--guards=2,3,x":    "want three integers",
		"--guards=2,15,8":   "Guards.QKV is 15",
		"--budget=20KiB":    "20480",
		"--trace=" + dir:    "not a regular file",
	} {
		fails(t, want, "apply", "--backend=cpu", flag, chainVector("te"), out)
	}
	matmul := filepath.Join(testdata, "vectors", "matmul_f16.safetensors")
	for name, value := range map[string]string{"placement": "automatic", "guards": "2,3,8", "profile": "true", "trace": out} {
		fails(t, fmt.Sprintf(`--%s is only for the op "chain", and the op is "matmul"`, name), "apply", "--"+name+"="+value, matmul, out)
	}
	assert.NoFileExists(t, out)
}
