package checkpoint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/quant"
)

const mlxFolder = "testdata/mlx"

func TestDecodingEqualsMLX(t *testing.T) {
	model, expected := openFolder(t, mlxFolder), openFile(t, mlxFolder+"/expected.safetensors")
	for module, scaleFormat := range map[string]quant.Format{
		"bf16": quant.BF16, "f16": quant.F16, "f32": quant.F32, "ours": quant.BF16,
	} {
		matrix, err := model.Matrix(module)
		require.NoError(t, err)
		assert.Equal(t, scaleFormat, matrix.ScaleFormat)
		got, err := matrix.Decode()
		require.NoError(t, err)
		assert.Equal(t, floatsOf(t, expected, module), got, module)
	}
}

// The module "ours" comes from a NumPy encoder, and MLX decoded it above.
func TestEncodingGivesTheBytesThatMLXRead(t *testing.T) {
	want, err := openFolder(t, mlxFolder).Matrix("ours")
	require.NoError(t, err)
	source := floatsOf(t, openFile(t, mlxFolder+"/expected.safetensors"), "source")
	got, err := quant.Encode(quant.Affine4, source, want.Rows, want.Cols)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestEachModuleHasItsOwnWidth(t *testing.T) {
	model := openFolder(t, mlxFolder)
	plain, err := model.Matrix("plain")
	require.NoError(t, err)
	assert.Equal(t, quant.F32, plain.Format)

	_, err = model.Matrix("eight_bits")
	assert.ErrorIs(t, err, checkpoint.ErrUnsupported)
	assert.ErrorContains(t, err, "eight_bits is quantised to 8 bits in groups of 32")
}

func TestQuantizationSettings(t *testing.T) {
	for config, message := range map[string]string{
		`{"quantization": {}}`:                              "",
		`{"quantization": {"bf16": true}}`:                  "",
		`{"quantization_config": {"bits": 4}}`:              "",
		`{"quantization": {"bits": 8, "bf16": {"bits":4}}}`: "",

		`{}`:                                "gives it no quantization",
		`{"quantization": {"bf16": false}}`: "gives it no quantization",
		`{"quantization_config": {"bits": 4, "quant_method": "gptq"}}`: "gives it no quantization",

		`{"quantization": {"group_size": 128}}`:                  "4 bits in groups of 128",
		`{"quantization": {"mode": "mxfp4"}}`:                    `mode "mxfp4"`,
		`{"quantization": {"language_model.bf16": {"bits": 6}}}`: "6 bits",
	} {
		dir := copyFolder(t, mlxFolder)
		writeFile(t, dir, "config.json", []byte(config))
		_, err := openFolder(t, dir).Matrix("bf16")
		if message == "" {
			assert.NoError(t, err, config)
		} else {
			assert.ErrorContains(t, err, message, config)
		}
	}
}

func TestAffineMatrixChecksTheShapes(t *testing.T) {
	model := openFolder(t, mlxFolder)
	for message, names := range map[string][3]string{
		`"eight_bits.weight" is U32 [8 32], but`:     {"eight_bits.weight", "f32.scales", "f32.biases"},
		`"plain.weight" is F32 [8 128], but`:         {"plain.weight", "f32.scales", "f32.biases"},
		`"f16.biases" is F16 [8 2], want BF16 [8 2]`: {"bf16.weight", "bf16.scales", "f16.biases"},
		`"f16.weight" has dtype U32`:                 {"bf16.weight", "f16.weight", "f16.biases"},
	} {
		weight, scales, biases := tensorOf(t, model, names[0]), tensorOf(t, model, names[1]), tensorOf(t, model, names[2])
		_, err := checkpoint.AffineMatrix(weight, scales, biases)
		assert.ErrorContains(t, err, message)
	}
}
