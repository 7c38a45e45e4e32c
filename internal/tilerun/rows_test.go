package tilerun

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRowsAreArrangedAsSingleRunsAre(t *testing.T) {
	const pitch = Rows*Bytes + 7
	random := rand.NewChaCha8([32]byte{})
	for runs := range 6 {
		plain := make([]byte, Rows*runs*Bytes)
		_, _ = random.Read(plain)
		got, want := bytes.Repeat([]byte{0xa5}, runs*pitch), bytes.Repeat([]byte{0xa5}, runs*pitch)
		ArrangeRows(got, plain, pitch)
		arrangeRowsInGo(want, plain, runs*Bytes, runs, pitch)
		require.Equal(t, want, got)
	}
}
