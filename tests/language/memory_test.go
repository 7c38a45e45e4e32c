package language

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/half"
)

func TestInputs(t *testing.T) {
	const groupThreads = 4 * 3 * 2
	digits := func(x, y, z int) int { return x + 100*y + 10000*z }
	onEveryDevice(t, func(t *testing.T, device *hal.Device) {
		kernel := launch{path: "inputs.wgsl", grid: []int{2, 3, 5}}
		kernel.expectRows(t, device, 2*3*5*groupThreads, func(thread int) []int {
			group, index := thread/groupThreads, thread%groupThreads
			local := digits(index%4, index/4%3, index/12)
			return []int{local, local + digits(group%2*4, group/2%3*3, group/6*2), digits(2, 3, 5)}
		})
	})
}

// The large form has more than 256 bytes of arguments, which is past the push constants of most devices.
func TestArguments(t *testing.T) {
	const wideParams = 16
	params := map[string]any{"bias": -50, "rows": 7, "origin": []int{-1, 2, -3}, "scale": 2.5, "range": []float32{3, 8}}
	for w := range wideParams {
		params[fmt.Sprint("w", w)] = tabulate(4, func(i int) int { return (i + 1) << w })
	}
	onEveryDevice(t, func(t *testing.T, device *hal.Device) {
		counting := upload(t, device, tabulate(200, func(i int) uint32 { return uint32(i) }))
		// Each view is aligned to its element and no more.
		views := map[string]hal.Tensor{
			"singles": counting.Slice(0, 1, 41),
			"pairs":   counting.Slice(0, 2, 66),
			"quads":   counting.Slice(0, 68, 200),
		}
		for _, large := range []bool{false, true} {
			kernel := launch{path: "arguments.wgsl", constants: map[string]any{"LARGE": large}, params: params, more: views}
			kernel.expectRows(t, device, rowThreads, func(n int) []int {
				row := []int{-43, []int{-1, 2, -3}[n%3], 17, 1 + n, 2 + 2*n + 1, 68 + 4*n + n%4, 40 + 100*33}
				if large {
					row = append(row, (n%4+1)*(0x00ff-2*0xff00))
				}
				return row
			})
		}
	})
}

// packHalves stores values that f16 holds exactly, two to a word.
func packHalves(values []float64) []uint32 {
	return tabulate(len(values)/2, func(i int) uint32 {
		return uint32(half.F32ToF16(float32(values[2*i]))) | uint32(half.F32ToF16(float32(values[2*i+1])))<<16
	})
}

func TestF16Tensors(t *testing.T) {
	values := tabulate(4*rowThreads, func(i int) float64 { return float64(i%23)/2 + 1 })
	var want []float64
	for i := range rowThreads {
		want = append(want, values[4*i]+values[4*i+i%4], values[4*(31-i)+2]*values[4*i+3])
	}
	withEveryF16(t, func(t *testing.T, device *hal.Device) {
		got := launch{path: "halves.wgsl", input: packHalves(values), outputs: rowThreads}.run(t, device)
		assert.Equal(t, packHalves(want), got)
	})
}

func TestScalarF16Tensors(t *testing.T) {
	values := tabulate(rowThreads+2, func(i int) float64 { return float64(i) - 7.5 })
	want := tabulate(rowThreads, func(i int) float64 { return 2 * values[i+1] })
	onEveryDevice(t, func(t *testing.T, device *hal.Device) {
		if !device.Capabilities().F16 {
			t.Skip("the adapter has no native f16")
		}
		got := launch{path: "single_halves.wgsl", input: packHalves(values), outputs: rowThreads / 2}.run(t, device)
		assert.Equal(t, packHalves(want), got)
	})
}

func TestComponentsOfTensors(t *testing.T) {
	input := tabulate(4*rowThreads, func(i int) uint32 { return uint32(i * i) })
	var want []uint32
	for i := range rowThreads {
		quad := slices.Clone(input[4*i:][:4])
		quad[2] += quad[1]
		quad[i%4] += 1000
		want = append(want, quad[3], quad[2], quad[1], quad[0]+input[4*i+i%4])
	}
	onEveryDevice(t, func(t *testing.T, device *hal.Device) {
		assert.Equal(t, want, launch{path: "components.wgsl", input: input, outputs: len(want)}.run(t, device))
	})
}

func TestBarriers(t *testing.T) {
	input := tabulate(128, func(i int) uint32 { return uint32(i*i%17 + 1) })
	var sum uint32
	want := mapped(input, func(x uint32) uint32 {
		sum += x
		return sum
	})
	slices.Reverse(want)
	onEveryDevice(t, func(t *testing.T, device *hal.Device) {
		assert.Equal(t, want, launch{path: "barriers.wgsl", input: input, outputs: len(input)}.run(t, device))
	})
}

func TestAggregatesInWorkgroupMemory(t *testing.T) {
	twin := func(n int) []int {
		other := rowThreads - 1 - n
		corner := [3]int{other + 1, 2*other + 1, 3*other + 1}
		corner[other%3] += 100
		return []int{corner[0], corner[1], corner[2], -other, other % 2, 10*other + n%2, 2*(n%3) + 1, 5}
	}
	onEveryDevice(t, func(t *testing.T, device *hal.Device) {
		launch{path: "workgroup.wgsl"}.expectRows(t, device, rowThreads, twin)
	})
}

// A struct that packs a scalar behind a vec3 must take no more than the 16 bytes that are counted for it.
func TestWorkgroupMemoryCanBeFilled(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *hal.Device) {
		count := device.Capabilities().Limits.WorkgroupBytes / 16
		kernel := launch{path: "filled.wgsl", constants: map[string]any{"COUNT": count}}
		kernel.expectRows(t, device, rowThreads, func(n int) []int { return []int{3 * (count - 1 - n)} })
	})
}

func TestAtomics(t *testing.T) {
	const cells = 9
	input := tabulate(64, func(i int) uint32 { return uint32(i+1)*0x9e3779b9&^0x0f00 | 0x30 })
	onEveryDevice(t, func(t *testing.T, device *hal.Device) {
		for _, s := range []scalar{i32, u32} {
			sum, difference, and, or, xor := input[0], input[0], input[0], input[0], input[0]
			for _, x := range input {
				sum, difference = sum+x, difference-x
				and, or, xor = and&x, or|x, xor^x
			}
			values := mapped(input, s.decode)
			want := []uint32{sum, difference, s.encode(slices.Max(values)), s.encode(slices.Min(values)), and, or, xor}

			kernel := launch{path: "atomics.wgsl", constants: map[string]any{"SIGNED": s == i32}, input: input, outputs: 2 * cells}
			for got := range slices.Chunk(kernel.run(t, device), cells) {
				assert.Equal(t, want, got[:len(want)], s)
				// In whichever order the exchanges ran, each value was handed on once or is the last.
				assert.Equal(t, sum+input[0], got[7]+got[8], s)
				assert.Contains(t, input, got[8], s)
			}
		}
	})
}

// Lavapipe also goes through the code that no thread reaches, such as a loop's body after the last round.
func TestSkippedLoadsTouchNoMemory(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, device *hal.Device) {
		// Of many distances, some lead to pages that are not mapped.
		for far := uint32(1 << 16); far < 1<<29; far += far / 4 {
			kernel := launch{path: "skipped_loads.wgsl", params: map[string]any{"rounds": 1, "far": far}, input: []uint32{100}, outputs: 16}
			assert.Equal(t, tabulate(16, func(thread int) uint32 { return uint32(100 + thread) }), kernel.run(t, device))
		}
	})
}
