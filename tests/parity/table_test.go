package parity

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/testdevice"
)

// runTable runs cases and returns the paths of the programs that they used.
func runTable(t *testing.T, device *hal.Device, table []cases.Case) map[string]bool {
	ran := map[string]bool{}
	for _, c := range table {
		t.Run(c.Name, func(t *testing.T) {
			result, err := cases.Run(t.Context(), device, c.Problem)
			require.NoError(t, err, "ran %v", result.Programs)
			for _, program := range result.Programs {
				ran[program.Path] = true
			}
		})
	}
	return ran
}

func TestTable(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device *hal.Device) { runTable(t, device, cases.Parity) })
}
