package cases

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWrongResultOfATimedRunIsFound(t *testing.T) {
	ctx, timer := t.Context(), newTimer(t)
	defer timer.Close()
	m, err := timer.modelOf(ctx, Tiny)
	require.NoError(t, err)
	sequence, err := m.Decoder.NewSequence()
	require.NoError(t, err)
	defer sequence.Close()

	prompt, p := Decoding{Dimensions: Tiny, Prompt: 30}, passage{tokens: m.Tokens(30)}
	require.NoError(t, prompt.run(ctx, sequence, &p))
	p.logits = slices.Clone(p.logits)
	slices.Reverse(p.logits)
	_, err = prompt.verifyPrompt(ctx, m, sequence, p)
	assert.ErrorContains(t, err, "the last token's row of logits")

	decode := Decoding{Dimensions: Tiny, Decode: 5}
	require.NoError(t, decode.run(ctx, sequence, &p))
	p.tokens[5] = (p.tokens[5] + 1) % Tiny.Vocabulary
	_, err = decode.verifyDecoded(ctx, m, sequence, p)
	assert.ErrorContains(t, err, "decoded token 4")
}
