package model_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/model"
)

func convertedFixture(name string) string { return filepath.Join("..", "testdata", "cmf", name) }

func checkConverted(t *testing.T, device *hal.Device, dir string) {
	m, want := load(t, device, filepath.Join(dir, "model.cmf"), model.LoadOptions{}), openExpected(t, dir)
	checkLogits(t, m, want.tokens("tokens"), want.floats("logits"))
}

func TestConvertedLogitsMatchTransformers(t *testing.T) {
	// Biases are the same on a device wherever they came from.
	t.Run("llama_bias", func(t *testing.T) { checkConverted(t, testdevice.Shared(t, "cpu"), convertedFixture("llama_bias")) })
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		// A large model is checked on request: tools/fixtures/cmf.py writes what it needs.
		for _, dir := range append(filepath.SplitList(os.Getenv("WEFT_TEST_CMF")), convertedFixture("qwen3")) {
			t.Run(filepath.Base(dir), func(t *testing.T) { checkConverted(t, device, dir) })
		}
	})
}

func TestConvertedModelChatsLikeItsFolder(t *testing.T) {
	device, messages := testdevice.Shared(t, "cpu"), []model.Message{{Role: "user", Content: "the <think> is"}}
	want, err := load(t, device, chatFolder(t), model.LoadOptions{}).ChatPrompt(messages, nil)
	require.NoError(t, err)
	prompt, err := load(t, device, filepath.Join(convertedFixture("qwen3"), "model.cmf"), model.LoadOptions{}).ChatPrompt(messages, nil)
	require.NoError(t, err)
	assert.Equal(t, want, prompt)

	_, err = load(t, device, filepath.Join(convertedFixture("llama_bias"), "model.cmf"), model.LoadOptions{}).Encode("text")
	assert.ErrorContains(t, err, "model.cmf holds no tokenizer.json")
}

func TestAbsentCMFFileIsNotAHubName(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	_, err := model.Load(t.Context(), testdevice.Shared(t, "cpu"), "models/absent.cmf", model.LoadOptions{})
	var absent *fs.PathError
	require.ErrorAs(t, err, &absent)
	assert.Equal(t, "models/absent.cmf", absent.Path)
}
