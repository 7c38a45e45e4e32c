package main

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/quant"
)

// contents is a safetensors file that a test can change.
type contents struct {
	metadata map[string]string
	tensors  map[string]checkpoint.Tensor
}

func readContents(t *testing.T, path string) contents {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	file, err := checkpoint.ParseSafetensors(data)
	require.NoError(t, err)
	c := contents{file.Metadata(), map[string]checkpoint.Tensor{}}
	for _, name := range file.Names() {
		c.tensors[name], err = file.Tensor(name)
		require.NoError(t, err)
	}
	return c
}

func vector(t *testing.T, name string) contents {
	return readContents(t, filepath.Join(testdata, "vectors", name+".safetensors"))
}

// logitsVector asks for what transformers computed on a checkpoint, which write puts beside it.
func logitsVector(t *testing.T, name string) contents {
	c := readContents(t, filepath.Join(testdata, "checkpoints", name, "expected.safetensors"))
	c.metadata = map[string]string{"op": "logits", "model": "checkpoints/" + name, "tolerance": "0.01"}
	c.tensors["want"] = c.tensors["logits"]
	return c
}

// write puts the file in a new folder, and returns its path and one for the output.
func (c contents) write(t *testing.T) (in, out string) {
	t.Helper()
	dir := t.TempDir()
	if c.metadata["op"] == "logits" {
		require.NoError(t, os.CopyFS(filepath.Join(dir, "checkpoints"), os.DirFS(filepath.Join(testdata, "checkpoints"))))
	}
	if model := c.metadata["model"]; strings.HasPrefix(model, "chain_") {
		data, err := os.ReadFile(filepath.Join(testdata, "vectors", model))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, model), data, 0o600))
	}
	var tensors []checkpoint.Tensor
	for name, tensor := range c.tensors {
		tensor.Name = name
		tensors = append(tensors, tensor)
	}
	in = filepath.Join(dir, "in.safetensors")
	require.NoError(t, writeAtomically(in, func(w io.Writer) error { return checkpoint.WriteSafetensors(w, tensors, c.metadata) }))
	return in, filepath.Join(dir, "out.safetensors")
}

func (c contents) floats(t *testing.T, name string) []float32 {
	t.Helper()
	values, err := c.tensors[name].Float32s()
	require.NoError(t, err)
	return values
}

func (c contents) reshape(name string, shape ...int) {
	tensor := c.tensors[name]
	tensor.Shape = shape
	c.tensors[name] = tensor
}

// widen makes a tensor F32, which changes no value.
func (c contents) widen(t *testing.T, name string) {
	c.tensors[name] = checkpoint.Float32Tensor(name, c.tensors[name].Shape, c.floats(t, name))
}

// checkApplies runs the file, and compares the output with its own want and tolerance.
func (c contents) checkApplies(t *testing.T, backend string) {
	t.Helper()
	in, out := c.write(t)
	assert.Equal(t, ran{}, succeeds(t, "apply", "--backend", backend, in, out))

	got := readContents(t, out)
	require.Equal(t, []string{"out"}, slices.Collect(maps.Keys(got.tensors)))
	assert.Equal(t, checkpoint.F32, got.tensors["out"].DType)
	assert.Equal(t, c.tensors["want"].Shape, got.tensors["out"].Shape)
	tolerance, err := strconv.ParseFloat(c.metadata["tolerance"], 64)
	require.NoError(t, err)
	assert.LessOrEqual(t, reference.RelativeError(got.floats(t, "out"), c.floats(t, "want")), tolerance)
}

func vectorPaths(t testing.TB) []string {
	paths, err := filepath.Glob(filepath.Join(testdata, "vectors", "*.safetensors"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func TestApplyVectors(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		t.Parallel()
		for _, path := range vectorPaths(t) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				// One shows that the command works on the device. The CPU has them all, and TestCheck every kernel.
				if filepath.Base(path) != "matmul_affine4_m1.safetensors" {
					testdevice.SkipIfHurried(t, device)
				}
				readContents(t, path).checkApplies(t, device.Info().Backend)
			})
		}
	})
}

func TestApplyLogits(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		t.Parallel()
		testdevice.SkipIfHurried(t, device)
		for _, name := range []string{"llama", "qwen3"} {
			t.Run(name, func(t *testing.T) { logitsVector(t, name).checkApplies(t, device.Info().Backend) })
		}
	})
}

func TestApplyOtherFloatTypes(t *testing.T) {
	t.Run("f32", func(t *testing.T) {
		c := vector(t, "matmul_f16")
		c.metadata["format"] = "f32"
		c.widen(t, "weight")
		c.checkApplies(t, "cpu")
	})
	t.Run("bf16", func(t *testing.T) {
		weight, err := quant.Encode(quant.BF16, []float32{1, 2, 3, -4, 0.5, 0}, 2, 3)
		require.NoError(t, err)
		contents{
			metadata: map[string]string{"op": "matmul", "format": "bf16", "rows": "2", "cols": "3", "tolerance": "0"},
			tensors: map[string]checkpoint.Tensor{
				"weight": {DType: checkpoint.BF16, Shape: []int{2, 3}, Data: weight.Data},
				"x":      checkpoint.Float32Tensor("x", []int{1, 3}, []float32{1, 10, 100}),
				"want":   checkpoint.Float32Tensor("want", []int{1, 2}, []float32{321, 1}),
			},
		}.checkApplies(t, "cpu")
	})
	t.Run("f32 scales", func(t *testing.T) {
		c := vector(t, "matmul_affine4_m11")
		c.widen(t, "scales")
		c.widen(t, "biases")
		c.checkApplies(t, "cpu")
	})
}

func TestApplyRefusesBadInput(t *testing.T) {
	set := func(key, value string) func(contents) { return func(c contents) { c.metadata[key] = value } }
	unset := func(key string) func(contents) { return func(c contents) { delete(c.metadata, key) } }
	remove := func(name string) func(contents) { return func(c contents) { delete(c.tensors, name) } }
	widen := func(name string) func(contents) { return func(c contents) { c.widen(t, name) } }
	reshape := func(name string, shape ...int) func(contents) { return func(c contents) { c.reshape(name, shape...) } }
	replace := func(name string, dtype checkpoint.DType, data []byte, shape ...int) func(contents) {
		return func(c contents) { c.tensors[name] = checkpoint.Tensor{DType: dtype, Shape: shape, Data: data} }
	}
	f16 := func() contents { return vector(t, "matmul_f16") }
	affine4 := func() contents { return vector(t, "matmul_affine4_m1") }
	attention := func() contents { return vector(t, "attention_causal_gqa_128") }
	logits := func() contents { return logitsVector(t, "llama") }

	for _, test := range []struct {
		file  contents
		spoil func(contents)
		want  string
	}{
		{f16(), unset("op"), `the metadata has no "op"`},
		{f16(), set("op", "softmax"), `the op "softmax" is not supported, only amax, attention, causal_conv, chain, `},
		{f16(), set("format", "q5"), `the format "q5" is not supported, only affine4, affine8, bf16, f16, f32, q4tp, q8_2f, q8row`},
		{f16(), set("format", "bf16"), `tensor "weight" is F16 [65 96], and must be BF16 [N, K]`},
		{f16(), set("rows", "64"), "the metadata has 64 rows and 96 cols, and the weights have 65 and 96"},
		{f16(), set("cols", "many"), `"cols" is "many", and must be a positive integer`},
		{f16(), remove("x"), `"x"`},
		{f16(), reshape("x", 96, 33), "x has shape [96 33]"},
		{f16(), reshape("x", 3, 11, 96), "must be F32 [M, K]"},
		{f16(), replace("x", checkpoint.F32, nil, 0, 96), "must not be empty"},
		{affine4(), set("cols", "32"), "the weights have 128 and 256"},
		{affine4(), remove("biases"), `"biases"`},
		{affine4(), widen("scales"), `tensor "biases" is BF16 [128 4], want F32`},
		{affine4(), reshape("weight", 64, 64), `tensor "weight" is U32 [64 64]`},
		{attention(), unset("causal"), `the metadata has no "causal"`},
		{attention(), set("causal", "maybe"), "must be true or false"},
		{attention(), widen("k"), "must be F16 [B, Tk, Hkv, D]"},
		{attention(), reshape("v", 1, 82, 1, 128), "v has shape [1 82 1 128]"},
		{attention(), reshape("q", 1, 12, 3, 128), "q has 3 heads"},
		{logits(), unset("model"), `the metadata has no "model"`},
		{logits(), set("model", "owner/name"), filepath.Join("owner", "name")},
		{logits(), replace("tokens", checkpoint.U32, []byte{0, 2, 0, 0}, 1), "token 0 is 512, and the vocabulary has 320"},
		{logits(), replace("tokens", checkpoint.F32, []byte{0, 0, 0, 0}, 1), "must be U32 [n]"},
	} {
		test.spoil(test.file)
		in, out := test.file.write(t)
		fails(t, test.want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}

func TestApplyRefusesBadPaths(t *testing.T) {
	in, out := vector(t, "matmul_f16").write(t)
	dir := filepath.Dir(in)
	fails(t, "absent.safetensors", "apply", "--backend", "cpu", filepath.Join(dir, "absent.safetensors"), out)
	fails(t, "main.go", "apply", "--backend", "cpu", "main.go", out)
	fails(t, "not a regular file", "apply", "--backend", "cpu", in, dir)
	fails(t, "writing "+filepath.Join(dir, "absent"), "apply", "--backend", "cpu", in, filepath.Join(dir, "absent", "out"))
}

func TestApplyMayReplaceItsInput(t *testing.T) {
	in, _ := vector(t, "matmul_f16").write(t)
	succeeds(t, "apply", "--backend", "cpu", in, in)
	assert.Equal(t, []int{33, 65}, readContents(t, in).tensors["out"].Shape)
}

func TestAFailedWriteLeavesNoTrace(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o666))
	full := errors.New("the disk is full")
	err := writeAtomically(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return errors.Join(err, full)
	})
	require.ErrorIs(t, err, full)

	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(kept))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func FuzzApply(f *testing.F) {
	for _, path := range vectorPaths(f) {
		data, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(data)
	}
	device := testdevice.Shared(f, "cpu")
	vectors := filepath.Join(testdata, "vectors")
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := checkpoint.ParseSafetensors(data)
		if err != nil {
			return
		}
		if model := file.Metadata()["model"]; model != "" && !filepath.IsLocal(model) { // it could be any path of the machine
			return
		}
		if out, err := apply(&job{ctx: t.Context(), device: device, file: file, dir: vectors}); err == nil {
			assert.NoError(t, checkpoint.WriteSafetensors(io.Discard, []checkpoint.Tensor{out}, nil))
		}
	})
}
