// Package msltest checks MSL with the emulator's strict check build, which stands in for Apple's compiler.
package msltest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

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
	clang, err := compiler.FindClang()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	require.NoError(t, err)
	cache, err := compiler.DefaultCache()
	require.NoError(t, err)

	translation, err := compiler.Rewrite(source)
	require.NoError(t, err)
	config := check.Config{Clang: clang, Include: includeFolder(t), Cache: filepath.Join(cache, "check")}
	require.NoError(t, check.Source(t.Context(), config, source, translation.Checked))
}

// includeFolder finds the emulator's headers from the folder of any package of the module.
func includeFolder(t *testing.T) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for {
		include := filepath.Join(dir, "tests", "metalsim", "include")
		if _, err := os.Stat(include); err == nil {
			return include
		}
		require.NotEqual(t, dir, filepath.Dir(dir), "no folder above the test holds tests/metalsim")
		dir = filepath.Dir(dir)
	}
}
