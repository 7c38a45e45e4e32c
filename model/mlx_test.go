package model_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/reference"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/model"
	"github.com/weft/weft/quant"
)

func mlxFixture(name string) string { return filepath.Join(testdata, "mlx", name) }

// nativeTolerance is by the type of mlx-lm's activations. Those in bf16 have 8 bits, and each of its steps rounds them.
var nativeTolerance = map[checkpoint.DType]float64{checkpoint.BF16: 5e-2, checkpoint.F16: logitTolerance, checkpoint.F32: logitTolerance}

func checkAgainstMLX(t *testing.T, device *hal.Device, dir string) {
	m, want := load(t, device, dir, model.LoadOptions{}), openExpected(t, dir)
	logits := checkLogits(t, m, want.tokens("tokens"), want.floats("logits"))

	native, err := want.file.Tensor("logits_native")
	require.NoError(t, err)
	nativeError := reference.RelativeError(logits, want.floats("logits_native"))
	assert.LessOrEqual(t, nativeError, nativeTolerance[native.DType])
	t.Logf("relative error against mlx-lm in %s: %.2g, and of mlx-lm in F32: %.2g",
		native.DType, nativeError, reference.RelativeError(want.floats("logits"), want.floats("logits_native")))
}

func TestLogitsMatchMLX(t *testing.T) {
	// On a GPU, each further format costs a compilation, and mlx_mixed has several.
	for _, name := range []string{"llama", "qwen3", "qwen3_5_text"} {
		t.Run(name, func(t *testing.T) { checkAgainstMLX(t, testdevice.Shared(t, "cpu"), mlxFixture(name)) })
	}
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		// A large model is checked on request: tools/fixtures/mlx_convert.py writes what it needs.
		for _, dir := range append(filepath.SplitList(os.Getenv("WEFT_TEST_MLX")), mlxFixture("qwen3_5")) {
			t.Run(filepath.Base(dir), func(t *testing.T) { checkAgainstMLX(t, device, dir) })
		}
	})
}

func TestQuantisingAnMLXFolderAgainChangesNothing(t *testing.T) {
	dir := mlxFixture("qwen3_5")
	m, want := load(t, testdevice.Shared(t, "cpu"), dir, model.LoadOptions{Quantize: quant.Affine4}), openExpected(t, dir)
	checkLogits(t, m, want.tokens("tokens"), want.floats("logits"))
}
