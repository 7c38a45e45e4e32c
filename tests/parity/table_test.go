package parity

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/testdevice"
)

// runTable runs cases side by side, and returns the paths of the programs that they used.
func runTable(t *testing.T, device *hal.Device, table []cases.Case) map[string]bool {
	require.NotEmpty(t, table)
	var mu sync.Mutex
	ran := map[string]bool{}
	t.Run("cases", func(t *testing.T) {
		for _, c := range table {
			t.Run(c.Name, func(t *testing.T) {
				t.Parallel()
				result, err := cases.Run(t.Context(), device, c.Problem)
				require.NoError(t, err, "ran %v", result.Programs)
				mu.Lock()
				defer mu.Unlock()
				for _, program := range result.Programs {
					ran[program.Path] = true
				}
			})
		}
	})
	return ran
}

func TestTable(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) {
		ran := runTable(t, device, cases.Parity)
		if shapes := device.Capabilities().Matrices; len(shapes) > 0 {
			assert.True(t, ran["attention/matrix.wgsl"], "attention ran on the matrix units")
			assert.True(t, ran["matmul/direct.wgsl"] || ran["matmul/staged.wgsl"], "matmul ran on the matrix units")
		}
	})
}
