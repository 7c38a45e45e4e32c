package parity

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/testdevice"
)

// skipIfCostly leaves to the full tier a problem that needs several pipelines besides those of `weft check`.
func skipIfCostly(t *testing.T, device *hal.Device, problem cases.Problem) {
	if !testdevice.Hurried(device) {
		return
	}
	shared, own := pipelinesOfCheck(t, device.Info().Backend), map[string]bool{}
	programs, err := cases.Programs(device, problem)
	require.NoError(t, err)
	for _, program := range programs {
		if !shared[program.String()] {
			own[program.String()] = true
		}
	}
	if len(own) > 1 {
		testdevice.SkipIfHurried(t, device)
	}
}

var (
	checkPipelinesLock sync.Mutex
	checkPipelines     = map[string]map[string]bool{} // by backend
)

func pipelinesOfCheck(t *testing.T, backend string) map[string]bool {
	checkPipelinesLock.Lock()
	defer checkPipelinesLock.Unlock()
	if checkPipelines[backend] == nil {
		pipelines := map[string]bool{}
		for _, c := range cases.Check {
			programs, err := cases.Programs(testdevice.Shared(t, backend), c.Problem)
			require.NoError(t, err)
			for _, program := range programs {
				pipelines[program.String()] = true
			}
		}
		checkPipelines[backend] = pipelines
	}
	return checkPipelines[backend]
}
