package gputest

import (
	"fmt"
	"math"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/tests/metalsim"
)

func TestPositions(t *testing.T) {
	g := load(t, readFile(t, "testdata/threads.metal"))
	groups, threads := [3]int{2, 3, 2}, [3]int{5, 4, 2}
	var want [][12]uint32
	for z := range uint32(4) {
		for y := range uint32(12) {
			for x := range uint32(10) {
				index := x%5 + 5*(y%4) + 20*(z%2)
				want = append(want, [12]uint32{x / 5, y / 4, z / 2, x % 5, y % 4, z % 2, index, index % 32, index / 32, 2, 32, 232})
			}
		}
	}
	for _, descending := range bothWays {
		g.bind(make([][12]uint32, len(want)))
		g.run(launch{kernel: "positions", groups: groups, threads: threads, descending: descending})
		assert.Equal(t, want, read[[12]uint32](g, 0))
	}
}

func TestOrderOfTurns(t *testing.T) {
	g := load(t, readFile(t, "testdata/threads.metal"))
	const groups, threads = 3, 70
	want := make([]uint32, groups*threads)
	for i := range want {
		want[i] = uint32(i)
	}
	for _, descending := range bothWays {
		g.bind([]uint32{0}, make([]uint32, len(want)))
		g.run(launch{kernel: "turns", groups: [3]int{groups}, threads: [3]int{threads}, descending: descending})
		assert.Equal(t, want, read[uint32](g, 1))
		slices.Reverse(want)
	}
}

func TestThreadgroupMemoryStartsAsNaN(t *testing.T) {
	g := load(t, readFile(t, "testdata/threads.metal"))
	g.bind(make([]float32, 6))
	g.run(launch{kernel: "leftovers", groups: [3]int{3}})
	assert.Equal(t, "[NaN NaN NaN NaN NaN NaN]", fmt.Sprint(read[float32](g, 0)))
}

func TestAtomics(t *testing.T) {
	g := load(t, readFile(t, "testdata/threads.metal"))
	for _, descending := range bothWays {
		g.bind([]int32{0, 0, 0, -1, 0, 0, 0, 0})
		g.run(launch{kernel: "atomics", threads: [3]int{1024}, descending: descending})
		assert.Equal(t, []int32{-1024, -5, 1018, ^0xff, 1023, 1, 1024, 1023 * 1024 / 2}, read[int32](g, 0))
	}
}

// lanes are the values of a SIMD-group's active lanes.
type lanes map[int]float64

// fold combines the values of the lanes below end.
func (l lanes) fold(end int, start float64, combine func(a, b float64) float64) float64 {
	for lane := range end {
		if value, active := l[lane]; active {
			start = combine(start, value)
		}
	}
	return start
}

func (l lanes) at(lane int) float64 {
	if value, active := l[lane]; active {
		return value
	}
	return math.NaN()
}

func (l lanes) votes(vote func(float64) bool) (mask uint32) {
	for lane, value := range l {
		mask |= uint32(bit(vote(value))) << lane
	}
	return mask
}

func add(a, b float64) float64 { return a + b }

func timesSign(a, b float64) float64 { return a * math.Copysign(1, b) }

func onBits(combine func(a, b int) int) func(a, b float64) float64 {
	return func(a, b float64) float64 { return float64(combine(int(a), int(b))) }
}

// In these x is a small odd number, and lane 1 is the first that is active.
var simdFunctions = []struct {
	expression string
	want       func(l lanes, lane int) float64
}{
	{"simd_sum(x)", func(l lanes, _ int) float64 { return l.fold(32, 0, add) }},
	{"simd_sum(half2(1, x)).y", func(l lanes, _ int) float64 { return l.fold(32, 0, add) }},
	{"simd_product(sign(x))", func(l lanes, _ int) float64 { return l.fold(32, 1, timesSign) }},
	{"simd_max(x)", func(l lanes, _ int) float64 { return l.fold(32, -99, math.Max) }},
	{"simd_min(short(x))", func(l lanes, _ int) float64 { return l.fold(32, 99, math.Min) }},
	{"simd_min(uint(abs(x)))", func(l lanes, _ int) float64 {
		return l.fold(32, 99, func(a, b float64) float64 { return min(a, math.Abs(b)) })
	}},
	{"simd_and(int(x))", func(l lanes, _ int) float64 { return l.fold(32, -1, onBits(func(a, b int) int { return a & b })) }},
	{"simd_or(int(x))", func(l lanes, _ int) float64 { return l.fold(32, 0, onBits(func(a, b int) int { return a | b })) }},
	{"simd_xor(int(x))", func(l lanes, _ int) float64 { return l.fold(32, 0, onBits(func(a, b int) int { return a ^ b })) }},
	{"simd_prefix_inclusive_sum(x)", func(l lanes, lane int) float64 { return l.fold(lane+1, 0, add) }},
	{"simd_prefix_exclusive_sum(int(x))", func(l lanes, lane int) float64 { return l.fold(lane, 0, add) }},
	{"simd_prefix_exclusive_product(sign(x))", func(l lanes, lane int) float64 { return l.fold(lane, 1, timesSign) }},
	{"simd_broadcast(x, 2)", func(l lanes, _ int) float64 { return l.at(2) }},
	{"simd_broadcast_first(x)", func(l lanes, _ int) float64 { return l.at(1) }},
	{"simd_shuffle(x, 2 * lane)", func(l lanes, lane int) float64 { return l.at(2 * lane) }},
	{"simd_shuffle_xor(float3(0, 1, x), 5).z", func(l lanes, lane int) float64 { return l.at(lane ^ 5) }},
	{"simd_shuffle_up(half(x), 3)", func(l lanes, lane int) float64 { return l.at(lane - 3*bit(lane >= 3)) }},
	{"simd_shuffle_down(x, 3)", func(l lanes, lane int) float64 { return l.at(lane + 3*bit(lane < 29)) }},
	{"simd_shuffle_rotate_up(x, 3)", func(l lanes, lane int) float64 { return l.at((lane + 29) % 32) }},
	{"simd_shuffle_rotate_down(x, 3)", func(l lanes, lane int) float64 { return l.at((lane + 3) % 32) }},
	{"simd_is_first()", func(_ lanes, lane int) float64 { return float64(bit(lane == 1)) }},
	{"simd_any(lane == 20)", func(l lanes, _ int) float64 { return float64(bit(!math.IsNaN(l.at(20)))) }},
	{"simd_all(lane < 20)", func(l lanes, _ int) float64 { return float64(bit(math.IsNaN(l.at(20)))) }},
	{"static_cast<simd_vote::vote_t>(simd_ballot(x > 0)) >> 8", func(l lanes, _ int) float64 {
		return float64(l.votes(func(x float64) bool { return x > 0 }) >> 8)
	}},
	{"lane % 2 == 0 ? simd_sum(lane * 0 + 1) : 0", func(l lanes, lane int) float64 {
		evens := 0
		for other := range l {
			evens += bit(other%2 == 0)
		}
		return float64(evens * bit(lane%2 == 0))
	}},
	{"simd_sum(1)", func(l lanes, _ int) float64 { return float64(len(l)) }},
}

// The second SIMD-group is partial, and in both some lanes have returned.
func TestSIMDFunctions(t *testing.T) {
	const threads = 45
	var source strings.Builder
	source.WriteString(preamble + `kernel void apply(device const float* inputs [[buffer(0)]], device float* results [[buffer(1)]],
                  uint id [[thread_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]]) {
    if (lane % 7 == 0) return;
    const float x = inputs[id];
`)
	for i, f := range simdFunctions {
		fmt.Fprintf(&source, "    results[%d + id] = float(%s);\n", i*threads, f.expression)
	}
	g := load(t, source.String()+"}\n")

	inputs, active := make([]float32, threads), []lanes{{}, {}}
	for id := range inputs {
		inputs[id] = float32(2*(id*id%23) - 21)
		if id%32%7 != 0 {
			active[id/32][id%32] = float64(inputs[id])
		}
	}
	for _, descending := range bothWays {
		g.bind(inputs, make([]float32, len(simdFunctions)*threads))
		g.run(one("apply", threads).inOrder(descending))
		for i, got := range read[float32](g, 1) {
			f, id := simdFunctions[i/threads], i%threads
			if id%32%7 != 0 {
				assert.InDelta(t, f.want(active[id/32], id%32), got, 0, "%s in thread %d", f.expression, id)
			}
		}
	}
}

// The worker's other context switch runs in every test above.
func TestFibersOnArm64(t *testing.T) {
	metalsim.Environment(t, "m1")
	if runtime.GOARCH == "arm64" {
		t.Skip("the other tests run on arm64")
	}
	qemu, err := metalsim.FindQemu()
	metalsim.Require(t, err)
	program, err := buildProgram("fibers", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-static", "-O2",
		"testdata/fibers.cpp", "../worker/fiber.cpp")
	if err != nil {
		metalsim.Require(t, fmt.Errorf("%w: it needs lld and libstdc++ for arm64: %w", metalsim.ErrUnavailable, err))
	}
	output, err := exec.Command(qemu, program).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, "fiber 0: 5050 2525.0\nfiber 1: 10100 5050.0\n", string(output))
}
