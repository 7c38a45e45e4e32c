package memory

import (
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/testdevice"
	"github.com/weft/weft/internal/testmodel"
	"github.com/weft/weft/model"
	"github.com/weft/weft/quant"
)

// measured is 420 MB of bf16.
var measured = testmodel.Qwen3{Layers: 8, Width: 1024, MLP: 4096, Heads: 8, KeyHeads: 8, HeadWidth: 128, Vocabulary: 76800}

var privateMemory = regexp.MustCompile(`Rss(?:Anon|Shmem):\s*(\d+) kB`)

// resident returns the process's memory without its mapped files.
func resident(t *testing.T) (total int) {
	status, err := os.ReadFile("/proc/self/status")
	assert.NoError(t, err)
	for _, match := range privateMemory.FindAllSubmatch(status, -1) {
		kilobytes, err := strconv.Atoi(string(match[1]))
		assert.NoError(t, err)
		total += kilobytes << 10
	}
	return total
}

// peakGrowth returns by how much resident memory grows, at the most, while work runs.
func peakGrowth(t *testing.T, work func()) int {
	debug.FreeOSMemory()
	before, peak, done := resident(t), 0, make(chan struct{})
	require.Positive(t, before)
	go func() {
		defer close(done)
		work()
	}()
	for {
		select {
		case <-done:
			return max(peak, resident(t)) - before
		case <-time.After(2 * time.Millisecond):
			peak = max(peak, resident(t))
		}
	}
}

// checkpointVariable tells a child process which checkpoint to measure.
const checkpointVariable = "WEFT_TEST_MEASURED_CHECKPOINT"

// On the CPU and on a software GPU, the device's copy of the weights is host memory too.
// Each load has a process of its own, since it could otherwise reuse what an earlier one freed.
func TestLoadingHoldsLittleMoreThanTheWeights(t *testing.T) {
	dir, isChild := os.LookupEnv(checkpointVariable)
	if !isChild {
		dir = measured.Write(t)
	}
	for _, backend := range testdevice.Backends() {
		for name, format := range map[string]quant.Format{"stored": 0, "affine4": quant.Affine4} {
			t.Run(backend+"_"+name, func(t *testing.T) {
				device := testdevice.Shared(t, backend)
				if isChild {
					measureLoad(t, device, dir, format)
					return
				}
				child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "/^"+backend+"_"+name+"$")
				child.Env = append(os.Environ(), checkpointVariable+"="+dir, "GOMAXPROCS=16") // more cores have more under way
				output, err := child.CombinedOutput()
				require.NoError(t, err, "%s", output)
				figure := regexp.MustCompile(`\d+ MB for .*`).Find(output)
				require.NotNil(t, figure, "%s", output)
				t.Logf("%s", figure)
			})
		}
	}
}

func measureLoad(t *testing.T, device *hal.Device, dir string, format quant.Format) {
	growth := peakGrowth(t, func() {
		_, err := model.Load(t.Context(), device, dir, model.LoadOptions{Quantize: format})
		assert.NoError(t, err)
	})
	weights := device.Memory().Used
	t.Logf("%d MB for %d MB of weights: %.2f times", growth>>20, weights>>20, float64(growth)/float64(weights))
	assert.LessOrEqual(t, float64(growth), 1.2*float64(weights))
}
