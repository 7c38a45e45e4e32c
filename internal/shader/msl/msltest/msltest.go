// Package msltest checks MSL with the emulator's strict check build, which stands in for Apple's compiler.
package msltest

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/tests/metalsim"
	"github.com/weft/weft/tests/metalsim/check"
	"github.com/weft/weft/tests/metalsim/compiler"
)

// Check fails the test if a source without macros is refused. It skips
// the test where the emulator does not run, or without clang unless CI is "true".
func Check(t *testing.T, source string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the check build needs Linux")
	}
	clang := metalsim.Clang(t)
	root, err := metalsim.FindRoot()
	require.NoError(t, err)
	cache, err := compiler.DefaultCache()
	require.NoError(t, err)

	translation, err := compiler.Rewrite(source)
	require.NoError(t, err)
	config := check.Config{Clang: clang, Include: filepath.Join(root, "include"), Cache: filepath.Join(cache, "check")}
	require.NoError(t, check.Source(t.Context(), config, source, translation.Checked))
}
