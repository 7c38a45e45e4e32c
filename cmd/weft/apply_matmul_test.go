package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/checkpoint"
)

// mlxVector asks for the product that MLX computed with one of its own encodings.
func mlxVector(t *testing.T, format string) contents {
	dir, module := filepath.Join("..", "..", "checkpoint", "testdata", "mlx"), "mlx."+format
	stored, expected := readContents(t, filepath.Join(dir, "model.safetensors")), readContents(t, filepath.Join(dir, "expected.safetensors"))
	width, _, _ := strings.Cut(format, "_")
	c := contents{
		metadata: map[string]string{"op": "matmul", "format": width, "rows": "3", "cols": "256", "tolerance": "1e-5"},
		tensors:  map[string]checkpoint.Tensor{"x": expected.tensors["x"], "want": expected.tensors[module+".product"]},
	}
	for _, name := range []string{"weight", "scales", "biases"} {
		c.tensors[name] = stored.tensors[module+"."+name]
	}
	return c
}

func TestApplyInfersAffineGroups(t *testing.T) {
	for _, format := range []string{"affine4_g32", "affine4_g128_f16", "affine8", "affine8_g32_f32", "affine8_g128"} {
		t.Run(format, func(t *testing.T) { mlxVector(t, format).checkApplies(t, "cpu") })
	}
}

func TestApplyRefusesWeightsOfAnotherShape(t *testing.T) {
	for _, test := range []struct {
		file             contents
		key, value, want string
	}{
		{vector(t, "matmul_q8row"), "format", "q8_2f", "got 6272 bytes, want 6464"},
		{vector(t, "matmul_q8_2f"), "rows", "63", "q8_2f matrix [63, 96]: got 6464 bytes"},
		{vector(t, "matmul_q4tp"), "cols", "350", "columns must be a multiple of 32"},
		{vector(t, "matmul_q4tp"), "rows", "9223372036854775807", "too many weights"},
		{vector(t, "matmul_f16"), "format", "q4tp", `"data"`},
		{mlxVector(t, "affine4"), "format", "affine8", "the weights have 3 and 128"},
		{mlxVector(t, "affine8_g128"), "format", "affine4", "groups of 32, 64 or 128"},
	} {
		test.file.metadata[test.key] = test.value
		in, out := test.file.write(t)
		fails(t, test.want, "apply", "--backend", "cpu", in, out)
		assert.NoFileExists(t, out)
	}
}
