// Package model runs the language models of the Llama, Qwen3 and Qwen3.5 architectures
// from Hugging Face or MLX checkpoints or CMF files, with their tokenizers and chat templates.
package model

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/weft/weft/chain"
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/internal/chat"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/tokenizer"
)

// Model is a language model on a device. It is safe for concurrent use.
type Model struct {
	config  checkpoint.Config
	decoder chain.Decoder
	owned   []io.Closer
	stops   []int // tokens that end a text

	// A model without these still gives logits, so their errors wait until they are needed.
	tokenizer    *tokenizer.Tokenizer
	tokenizerErr error
	template     *chat.Template
	templateErr  error
}

// ErrNoChatTemplate is returned by ChatPrompt for a model that has no template, as is usual for a base model.
var ErrNoChatTemplate = chat.ErrNoTemplate

// Close frees the model's weights. Closing twice is harmless.
func (m *Model) Close() error {
	if m == nil {
		return nil
	}
	var failures []error
	for _, thing := range m.owned {
		failures = append(failures, thing.Close())
	}
	return errors.Join(failures...)
}

// Config returns the model's dimensions.
func (m *Model) Config() checkpoint.Config {
	config := m.config
	config.EOS = slices.Clone(config.EOS)
	config.DeltaNet.Layers = slices.Clone(config.DeltaNet.Layers)
	return config
}

// Memory returns the bytes that one sequence or conversation remembers on the device:
// those of its recurrent state, and those of its KV cache for each token.
func (m *Model) Memory() (fixed, perToken int) { return m.decoder.Memory() }

func (m *Model) checkTokenizer() error {
	if m.tokenizer == nil && m.tokenizerErr == nil {
		return errs.Invalid("the model did not come from Load")
	}
	return m.tokenizerErr
}

// Encode returns the tokens of a text, with any that the tokenizer puts around every text, such as a first BOS.
func (m *Model) Encode(text string) ([]int, error) {
	if err := m.checkTokenizer(); err != nil {
		return nil, err
	}
	return m.tokenizer.Encode(text, true), nil
}

// Decode returns the text of tokens, special ones included.
func (m *Model) Decode(tokens []int) (string, error) {
	if err := m.checkTokenizer(); err != nil {
		return "", err
	}
	return m.tokenizer.Decode(tokens), nil
}

// Message is one turn of a conversation.
type Message struct {
	Role    string // "system", "user" or "assistant"
	Content string
}

// ChatPrompt applies the model's chat template, and returns the tokens that ask for the assistant's next turn.
// Text in a message that spells a special token stays text. The variables,
// such as "enable_thinking", go to the template, and may be nil.
func (m *Model) ChatPrompt(messages []Message, variables map[string]any) ([]int, error) {
	if err := m.checkTokenizer(); err != nil {
		return nil, err
	}
	if m.templateErr != nil {
		return nil, m.templateErr
	}
	turns := make([]chat.Message, len(messages))
	for i, message := range messages {
		turns[i] = chat.Message(message)
	}
	return m.template.Encode(m.tokenizer, turns, variables)
}

// NewSequence returns an empty sequence, for a caller who wants to feed tokens and read logits directly.
func (m *Model) NewSequence() (*chain.Sequence, error) { return m.decoder.NewSequence() }

// Logits returns the logits after each of the tokens, [len(tokens), Config().Vocab].
func (m *Model) Logits(ctx context.Context, tokens []int) ([]float32, error) {
	sequence, err := m.NewSequence()
	if err != nil {
		return nil, err
	}
	defer sequence.Close()
	return sequence.Logits(ctx, tokens...)
}
