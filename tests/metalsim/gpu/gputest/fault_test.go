package gputest

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// plantedFaults gives a pattern for the report of each kernel in testdata/faults.metal.
var plantedFaults = [][2]string{
	{"write_after", `write of 4 bytes at offset 256 of buffer y, which has 256 bytes \(thread 63 of threadgroup 0,0,0\)`},
	{"read_before", `read of 4 bytes at offset -4 of buffer x`},
	{"index_wraps", `read of 4 bytes far outside every buffer`},
	{"vector_straddles_the_end", `read of \d+ bytes at offset \d+ of buffer x, which has 256 bytes`},
	{"past_the_bytes", `read of 4 bytes at offset 4 of buffer planted, which has 4 bytes`},
	{"constant_table", `read of 4 bytes outside the constants`},
	{"threadgroup_index", `undefined behaviour: index 64 out of bounds`},
	{"threadgroup_pointer", `write of 4 bytes at offset 256 of threadgroup variable tile, .* called from program_source:\d+`},
	{"thread_index", `undefined behaviour: an array's index is out of bounds`},
	{"thread_pointer", `read of 4 bytes outside the variables of thread memory`},
	{"misaligned_vector", `undefined behaviour: load of misaligned address`},
	{"atomic_overrun", `write of 4 bytes at offset 256 of buffer y`},
	{"skipped_barrier", `divergent threadgroup_barrier: thread 63 has returned`},
	{"two_barriers", `divergent threadgroup_barrier: thread 32 is at the one on line \d+`},
	{"skipped_simdgroup_barrier", `divergent simdgroup_barrier: lane 0 has returned`},
	{"missing_barrier", `race: read of 4 bytes at offset 0 of threadgroup variable tile, written by thread 0`},
	{"barrier_without_the_flag", `race: read .* written by thread 63`},
	{"barrier_too_narrow", `race: read .* written by thread 0 .*\(thread 32 `},
	{"overwrite_while_read", `race: write of 1 byte at offset 63 .* read by threads of several SIMD-groups`},
	{"divergent_product", `divergent matrix product: lane 0 waits on line \d+`},
	{"matrix_address_per_lane", `simdgroup_load needs one address.* lane 1 differ`},
	{"matrix_overrun", `write of 32 bytes at offset 252 of buffer y`},
	{"shuffle_distance_per_lane", `this shuffle needs one lane, mask or distance`},
	{"signed_overflow", `undefined behaviour: signed integer overflow`},
	{"division_by_zero", `undefined behaviour: division by zero`},
	{"negative_remainder", `undefined behaviour: remainder of a negative operand`},
	{"bit_field", `undefined behaviour: a bit field ends beyond`},
}

const faultThreads = 64

func loadFaults(t *testing.T) *gpu {
	g := load(t, readFile(t, "testdata/faults.metal"))
	g.bind([]uint32{0}, make([]float32, faultThreads), make([]float32, faultThreads))
	return g
}

func (g *gpu) plant(planted bool) { g.bindAs("bytes", 0, 0, uint32(bit(planted))) }

// One GPU runs them all, which also shows that it outlives each fault.
func TestPlantedFaults(t *testing.T) {
	g := loadFaults(t)
	lines := strings.Split(readFile(t, "testdata/faults.metal"), "\n")
	for _, fault := range plantedFaults {
		kernel, pattern := fault[0], fault[1]
		line := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "// "+kernel) })

		g.plant(false)
		for _, descending := range bothWays {
			assert.NoError(t, g.try(one(kernel, faultThreads).inOrder(descending)), "the control")
		}
		g.plant(true)
		assert.Regexp(t, fmt.Sprintf("^program_source:%d: kernel %s: (?i)%s", line, kernel, pattern), g.try(one(kernel, faultThreads)))
		assert.ErrorContains(t, g.try(one(kernel, faultThreads).inOrder(true)), "kernel "+kernel)
	}
}

func TestMissingBarrierGivesWrongNumbersInOneOrder(t *testing.T) {
	g := loadFaults(t)
	g.plant(true)
	for _, descending := range bothWays {
		g.run(launch{kernel: "missing_barrier", threads: [3]int{faultThreads}, descending: descending, ignoreRaces: true})
		assert.Equal(t, descending, math.IsNaN(float64(read[float32](g, 1)[1])))
	}
}

func TestBindings(t *testing.T) {
	g := loadFaults(t)
	g.plant(true)
	g.bindAs("memory", 2, 4, make([]float32, faultThreads+1))
	assert.NoError(t, g.try(one("read_before", faultThreads)), "a buffer reaches back from its offset")
	assert.ErrorContains(t, g.try(one("matrix_overrun", 20)), "simdgroup_store needs 32 lanes, and this SIMD-group has 20")

	g.plant(false)
	g.bindAs("read-only", 1, 0, make([]float32, faultThreads))
	assert.ErrorContains(t, g.try(one("write_after", 1)), "write of 4 bytes at offset 0 of buffer y, which is read-only")
	g.bindAs("memory", 1, 0, []float32{})
	assert.ErrorContains(t, g.try(one("write_after", 1)), "buffer y, which has 0 bytes")
	g.bindAs("memory", 1, 8, []float32{0})
	assert.ErrorContains(t, g.try(one("write_after", 1)), "buffer y at index 1 is bound beyond its end")
	assert.ErrorContains(t, g.try(one("write_after", 1025)), "from 1 to 1024 threads")

	unbound := load(t, readFile(t, "testdata/faults.metal"))
	assert.ErrorContains(t, unbound.try(one("write_after", 1)), "buffer planted at index 0 is not bound")
}

func TestArgumentsMustNotAlias(t *testing.T) {
	g := loadFaults(t)
	g.bindAs("memory", 1, 0, make([]float32, 2*faultThreads))
	require.NoError(t, g.ask("share 2 1 %d", 4*faultThreads))
	assert.NoError(t, g.try(one("read_before", faultThreads)), "the two halves of a buffer")
	require.NoError(t, g.ask("share 2 1 %d", 4*faultThreads-4))
	assert.ErrorContains(t, g.try(one("read_before", faultThreads)), "buffer y is written where it overlaps buffer x")
}

func TestEndlessKernelIsStopped(t *testing.T) {
	g := loadFaults(t)
	g.plant(true)
	assert.ErrorContains(t, g.try(launch{kernel: "endless", cpuSeconds: 1}), "taken to hang")
}

func TestWorkerEndsWithItsClient(t *testing.T) {
	g := loadFaults(t)
	g.run(one("endless", 1))
	worker := childOf(t, g.process.Pid)

	g.plant(true)
	fmt.Fprintln(g.commands, one("endless", 1).command())
	require.Eventually(t, func() bool { return processStatus(worker)[0] == "R" }, time.Minute, time.Millisecond)
	require.NoError(t, g.process.Kill())
	assert.Eventually(t, func() bool { return strings.Contains("gone Z", processStatus(worker)[0]) }, 10*time.Second, time.Millisecond)
}

// processStatus returns a process's state, its parent, and more.
func processStatus(process string) []string {
	status, _ := os.ReadFile("/proc/" + process + "/stat")
	if _, fields, found := strings.Cut(string(status), ") "); found {
		return strings.Fields(fields)
	}
	return []string{"gone", ""}
}

func childOf(t *testing.T, parent int) string {
	processes, err := os.ReadDir("/proc")
	require.NoError(t, err)
	found := slices.IndexFunc(processes, func(entry os.DirEntry) bool { return processStatus(entry.Name())[1] == fmt.Sprint(parent) })
	require.NotEqual(t, -1, found, "the client has no worker")
	return processes[found].Name()
}
