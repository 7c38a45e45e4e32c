package cmftest_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/internal/cmftest"
	"github.com/weft/weft/quant"
)

func TestHash(t *testing.T) {
	assert.Zero(t, cmftest.Hash(nil))
	assert.Equal(t, uint64(0x2331a18680193f35), cmftest.Hash([]byte("abc")))
	assert.Equal(t, uint64(0x2b19df6caaecd551), cmftest.Hash([]byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}))
}

// cortiq's Python reader accepts and verifies these bytes.
func TestKnownFile(t *testing.T) {
	want := make([]byte, 4108)
	copy(want[0x80:], `{"format":"cmf","version":2}`)
	for offset, text := range map[int]string{
		0x0000: "434d4601 02000000 00000000 01000000",
		0x0010: "8000000000000000 1c00000000000000",
		0x0020: "9c00000000000000 4900000000000000",
		0x0030: "0010000000000000 0c00000000000000",
		0x0070: "2f2218c9b28526a9 49ba703464d1c4f8",
		0x009c: "0100000000000000 4800000000000000",
		0x00ac: "00000000 0100 03 02 02000000 04000000",
		0x00d4: "0c00000000000000 26a79e5881ba586a 77",
		0x1000: "7fc02000 20408110 0820 082c",
	} {
		_, err := hex.Decode(want[offset:], []byte(strings.ReplaceAll(text, " ", "")))
		require.NoError(t, err)
	}

	matrix, err := quant.Encode(quant.Q8Row, []float32{1, -0.5, 0.25, 0, 2, 4, -8, 1}, 2, 4)
	require.NoError(t, err)
	assert.Equal(t, want, cmftest.File{Tensors: []checkpoint.Tensor{cmftest.Matrix("w", matrix)}}.Bytes(t))
}
