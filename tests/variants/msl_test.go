package variants

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/shader/msl"
	"github.com/weft/weft/internal/shader/msl/msltest"
)

func TestAppleVariantsPassTheCheckBuild(t *testing.T) {
	for _, v := range surveyOf(t, "apple").variants {
		if v.module.Native != nil {
			continue // the parity suite compiles these
		}
		t.Run(v.String(), func(t *testing.T) {
			t.Parallel()
			kernel, err := msl.Emit(v.module, msl.Options{})
			require.NoError(t, err)
			msltest.Check(t, kernel.Source)
		})
	}
}

// Some of these are kernels that the described Apple GPU never chooses.
func TestGeneratedMSLPassesTheCheckBuild(t *testing.T) {
	paths, err := filepath.Glob("../../msl/generated/*.metal")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			msltest.Check(t, string(source))
		})
	}
}
