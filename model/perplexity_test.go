package model_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/model"
)

// perplexityCase is what transformers made of the text in testdata/perplexity.json.
type perplexityCase struct {
	Model          string
	Prefix         []int
	MaxTokens      int `json:"max_tokens"`
	Window, Tokens int
	Perplexity     float64
	StandardError  float64 `json:"standard_error"`
}

func readPerplexities(t *testing.T) (text string, cases []perplexityCase) {
	data, err := os.ReadFile(filepath.Join(testdata, "perplexity.json"))
	require.NoError(t, err)
	var file struct {
		Text  string
		Cases []perplexityCase
	}
	require.NoError(t, json.Unmarshal(data, &file))
	return file.Text, file.Cases
}

// framingFolder returns a model with a context of 512, whose tokenizer puts a prefix before a text and an end token after it.
func framingFolder(t *testing.T, name string, prefix ...int) string {
	dir := copyOf(t, fixture(name), filepath.Join(testdata, "tokenizers", "tiny_chat"))
	replaceIn(t, filepath.Join(dir, "config.json"), `"max_position_embeddings": 256`, `"max_position_embeddings": 512`)
	ids, err := json.Marshal(prefix)
	require.NoError(t, err)
	replaceIn(t, filepath.Join(dir, "tokenizer.json"), `"post_processor":null`, fmt.Sprintf(`"post_processor": {
		"type": "TemplateProcessing",
		"single": [{"SpecialToken": {"id": "start"}}, {"Sequence": {"id": "A"}}, {"SpecialToken": {"id": "end"}}],
		"special_tokens": {"start": {"ids": %s}, "end": {"ids": [2]}}
	}`, ids))
	return dir
}

func TestPerplexityMatchesTransformers(t *testing.T) {
	text, cases := readPerplexities(t)
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		for i, want := range cases {
			if !device.Capabilities().Go && i != 1 { // the windows are cut alike on every backend
				continue
			}
			m := load(t, device, framingFolder(t, want.Model, want.Prefix...), model.LoadOptions{})
			got, err := m.Perplexity(t.Context(), text, model.PerplexityOptions{Window: want.Window, MaxTokens: want.MaxTokens})
			require.NoError(t, err, "%+v", want)
			assert.InEpsilon(t, want.Perplexity, got.Value, 1e-3, "%+v", want)
			assert.InEpsilon(t, want.StandardError, got.StandardError, 2e-3, "%+v", want)
			assert.Equal(t, want.Tokens, got.Tokens, "%+v", want)
			assert.Equal(t, want.Window, got.Window, "%+v", want)
		}
	})
}

func TestPerplexityReportsProgressAndStops(t *testing.T) {
	m := load(t, testdevice.Shared(t, "cpu"), framingFolder(t, "llama"), model.LoadOptions{})
	text := strings.Repeat("The weft crosses the warp. ", 100)
	var reports [][2]int
	options := model.PerplexityOptions{Window: 300, MaxTokens: 310, Progress: func(done, total int) {
		reports = append(reports, [2]int{done, total})
	}}
	_, err := m.Perplexity(t.Context(), text, options)
	require.NoError(t, err)
	assert.Equal(t, [][2]int{{0, 308}, {256, 308}, {299, 308}, {308, 308}}, reports)

	ctx, cancel := context.WithCancel(t.Context())
	options.Progress = func(int, int) { cancel() }
	_, err = m.Perplexity(ctx, text, options)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestPerplexityOfOneTokenAfterABOS(t *testing.T) {
	m := load(t, testdevice.Shared(t, "cpu"), framingFolder(t, "llama", 1), model.LoadOptions{})
	got, err := m.Perplexity(t.Context(), "a", model.PerplexityOptions{})
	require.NoError(t, err)
	assert.Equal(t, 1, got.Tokens)
	assert.Equal(t, 512, got.Window)
	assert.Greater(t, got.Value, 1.0)
	assert.True(t, math.IsNaN(got.StandardError))
}

func TestPerplexityRefusesBadInput(t *testing.T) {
	m := load(t, testdevice.Shared(t, "cpu"), chatFolder(t), model.LoadOptions{})
	type options = model.PerplexityOptions
	for _, test := range []struct {
		text    string
		options options
		want    string
	}{
		{"", options{}, "the text is empty"},
		{"a", options{}, "there is one token of text"},
		{"The weft.", options{MaxTokens: 1}, "there is one token of text"},
		{"\ufffd 织\xe5\xb8", options{}, "the text is not UTF-8: byte 7"},
		{"The weft.", options{Window: 1}, "the window is 1, and for this model must be from 2 to 256"},
		{"The weft.", options{Window: -5}, "the window is -5"},
		{"The weft.", options{Window: 257}, "the window is 257"},
		{"The weft.", options{MaxTokens: -1}, "must not be negative"},
	} {
		_, err := m.Perplexity(t.Context(), test.text, test.options)
		assert.ErrorIs(t, err, hal.ErrInvalid, test.want)
		assert.ErrorContains(t, err, test.want)
	}
	_, err := new(model.Model).Perplexity(t.Context(), "The weft.", options{})
	assert.ErrorIs(t, err, hal.ErrInvalid)
}
