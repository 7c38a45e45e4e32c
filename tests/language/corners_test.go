package language

import (
	"math"
	"slices"
	"testing"

	"github.com/weft/weft/hal"
)

// SPIR-V and MSL leave these cases undefined, and the compiler settles them.

func TestIntegerCorners(t *testing.T) {
	var checks []check
	for _, s := range []scalar{i32, u32} {
		values, fields := s.of(math.MinInt32, -0x12345678, -1, 0, 7), u32.of(0, 5, 28, 32, 40)
		checks = slices.Concat(checks, divisions(values, s.of(-1, 0, 2)), bitFields(values, fields, fields))
	}
	checks = append(checks, check{"a / -1", i32, []operand{i32.of(math.MinInt32, 7)}, func(x []float64) float64 { return -x[0] }, 0})
	onEveryDevice(t, func(t *testing.T, device *hal.Device) { runChecks(t, device, checks) })
}

// The bundled wgpu hands these to the driver as they are, so only Metal and Vulkan are held to them.
func TestFloatCorners(t *testing.T) {
	saturates := func(from operand, to scalar, low, high float64) check {
		return check{"T(a)", to, []operand{from}, func(x []float64) float64 { return min(max(math.Trunc(x[0]), low), high) }, 0}
	}
	floats := f32.of(math.Inf(-1), -1e20, -3e9, -1.9, 3e9, 1e20, math.Inf(1))
	halves := f16.of(math.Inf(-1), -1.9, math.Inf(1))
	checks := append(comparisons(f32.of(math.NaN(), math.Inf(-1), 1, math.Inf(1))),
		saturates(floats, i32, math.MinInt32, 1<<31-128),
		saturates(floats, u32, 0, 1<<32-256),
		saturates(halves, i32, -65504, 65504),
		saturates(halves, u32, 0, 65504),
	)
	onNativeDevices(t, func(t *testing.T, device *hal.Device) { runChecks(t, device, checks) })
}

// MSL leaves the first undefined where the bounds cross, and the others outside their usual ranges.
func TestFunctionsOutsideTheirRanges(t *testing.T) {
	var checks []check
	for _, s := range []scalar{i32, u32, f32} {
		operands := []operand{s.of(0, 3, 9), s.of(1, 7), s.of(2, 5)}
		checks = append(checks, check{"clamp(a, b, c)", s, operands, func(x []float64) float64 { return min(max(x[0], x[1]), x[2]) }, 0})
	}
	falling := func(x []float64) float64 {
		t := min(max((x[2]-x[0])/(x[1]-x[0]), 0), 1)
		return t * t * (3 - 2*t)
	}
	beyond := func(x []float64) float64 { return x[0]*(1-x[2]) + x[1]*x[2] }
	checks = append(checks,
		check{"smoothstep(a, b, c)", f32, []operand{f32.of(4), f32.of(0), f32.of(-1, 1, 3, 5)}, falling, 0x1p-18},
		check{"mix(a, b, c)", f32, []operand{f32.of(-1, 2), f32.of(3), f32.of(-2, 1.5)}, beyond, 0},
	)
	onNativeDevices(t, func(t *testing.T, device *hal.Device) { runChecks(t, device, checks) })
}
