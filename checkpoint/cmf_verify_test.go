package checkpoint_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/internal/cmftest"
)

func verifyBytes(t *testing.T, file []byte) error {
	model, err := openBytes(t, file)
	require.NoError(t, err, "hashes are checked only on request")
	return model.Verify(t.Context())
}

func TestVerifyNamesTheDamage(t *testing.T) {
	content := smallCMF()
	content.Header = map[string]any{"section_hashes": map[string]string{
		"vocab": fmt.Sprintf("%016x", cmftest.Hash(content.Tokenizer)), "masks": "2331a18680193f35", "index": "2331a18680193f35",
	}}
	good := append(content.Bytes(t), "abcabc"...)
	good = patched(t, good, masksAt, []uint64{uint64(len(good) - 6), 3})
	good = patched(t, good, indexAt, []uint64{uint64(len(good) - 3), 3})
	require.NoError(t, verifyBytes(t, good))

	for part, at := range map[string]int{
		"the header section":       wordAt(good, headerAt) + 2,
		"the directory section":    wordAt(good, directoryAt) + 16 + 28, // an unused axis
		"the masks section":        wordAt(good, masksAt),
		"the tokenizer section":    wordAt(good, tokenizerAt),
		"the sparse index section": len(good) - 1,
		`tensor "a.weight"`:        wordAt(good, dataAt) + 11,
		`tensor "b.weight"`:        wordAt(good, dataAt) + 64,
	} {
		err := verifyBytes(t, patched(t, good, at, good[at]^1))
		require.ErrorIs(t, err, checkpoint.ErrInvalid, part)
		assert.Regexp(t, "model.cmf is damaged: the hash is wrong for "+part+"$", err.Error())
	}
	assert.NoError(t, verifyBytes(t, patched(t, good, hashesAt, []uint64{0, 0})), "0 stands for no hash")
}

func TestVerifyInPieces(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var content cmftest.File
	for _, size := range []int{0, 1, 7, 8, 9, 1 << 20, 2<<20 + 3} {
		data := make([]byte, size)
		_, _ = random.Read(data)
		content.Tensors = append(content.Tensors, cmftest.Text(fmt.Sprint(size), string(data)))
	}
	good := content.Bytes(t)
	assert.NoError(t, verifyBytes(t, good))
	for _, at := range []int{len(good) - 1, len(good) - 1<<20, len(good) - 2<<20} {
		assert.ErrorContains(t, verifyBytes(t, patched(t, good, at, good[at]^0x80)), `wrong for tensor "2097155"`)
	}
}

func TestVerifyCoversAllShardsAndStaysBrief(t *testing.T) {
	var content cmftest.File
	for i := range 20 {
		content.Tensors = append(content.Tensors, cmftest.Text(fmt.Sprint(i), "text"))
	}
	paths := content.WriteShards(t, 2)
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		clear(file[wordAt(file, dataAt):])
		require.NoError(t, os.WriteFile(path, file, 0o600))
	}
	err := openModel(t, paths[0]).Verify(t.Context())
	assert.ErrorContains(t, err, `tensor "14", 2 more; `+paths[1]+` is damaged: the hash is wrong for tensor "1", `)
}

func TestVerifyThatCannotFinish(t *testing.T) {
	model := openModel(t, smallCMF().Write(t))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, model.Verify(ctx), context.Canceled)

	require.NoError(t, model.Close())
	assert.ErrorIs(t, model.Verify(t.Context()), checkpoint.ErrClosed)
	_, err := model.ReadFile("tokenizer.json")
	assert.ErrorIs(t, err, checkpoint.ErrClosed)

	assert.ErrorIs(t, openModel(t, fixtures+"llama").Verify(t.Context()), checkpoint.ErrUnsupported)
}
