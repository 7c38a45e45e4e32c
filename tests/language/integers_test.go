package language

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/weft/weft/hal"
)

func TestIntegers(t *testing.T) {
	for _, s := range []scalar{i32, u32} {
		checks := integerChecks(s)
		t.Run(string(s), func(t *testing.T) {
			onEveryDevice(t, func(t *testing.T, device *hal.Device) { runChecks(t, device, checks) })
		})
	}
}

// integral lets a formula work in int64, whose result the type then wraps.
func integral(f func(x []int64) int64) func([]float64) float64 {
	return func(x []float64) float64 {
		return float64(uint32(f(mapped(x, func(x float64) int64 { return int64(x) }))))
	}
}

func integerChecks(s scalar) []check {
	var (
		values   = s.of(math.MinInt32, -0x12345678, -7, -1, 0, 1, 3, 7, 0x00f0a500, math.MaxInt32)
		shifts   = u32.of(0, 1, 13, 31, 32, 33, math.MaxUint32)
		divisors = s.of(math.MinInt32, -7, 1, 3, 0x00f0a500)
	)
	unary := func(expr string, f func(a int64) int64) check {
		return check{expr, s, []operand{values}, integral(func(x []int64) int64 { return f(x[0]) }), 0}
	}
	ofBits := func(expr string, f func(a uint32) int) check {
		return unary(expr, func(a int64) int64 { return int64(f(uint32(a))) })
	}
	binary := func(expr string, b operand, f func(a, b int64) int64) check {
		return check{expr, s, []operand{values, b}, integral(func(x []int64) int64 { return f(x[0], x[1]) }), 0}
	}

	checks := slices.Concat(comparisons(values), choices(values), []check{
		binary("a + b", values, func(a, b int64) int64 { return a + b }),
		binary("a - b", values, func(a, b int64) int64 { return a - b }),
		binary("a * b", values, func(a, b int64) int64 { return a * b }),
		unary("a / 3", func(a int64) int64 { return a / 3 }),
		unary("a % 4", func(a int64) int64 { return a % 4 }),
		binary("a & b", values, func(a, b int64) int64 { return a & b }),
		binary("a | b", values, func(a, b int64) int64 { return a | b }),
		binary("a ^ b", values, func(a, b int64) int64 { return a ^ b }),
		binary("a << b", shifts, func(a, b int64) int64 { return a << (b % 32) }),
		binary("a >> b", shifts, func(a, b int64) int64 { return a >> (b % 32) }),
		unary("~a", func(a int64) int64 { return ^a }),
		unary("abs(a)", func(a int64) int64 { return max(a, -a) }),

		ofBits("countLeadingZeros(a)", bits.LeadingZeros32),
		ofBits("countOneBits(a)", bits.OnesCount32),
		ofBits("countTrailingZeros(a)", bits.TrailingZeros32),
		ofBits("firstTrailingBit(a)", func(a uint32) int { return bits.Len32(a&-a) - 1 }),
		unary("firstLeadingBit(a)", func(a int64) int64 { return int64(bits.Len64(uint64(max(a, ^a)))) - 1 }),
		unary("reverseBits(a)", func(a int64) int64 { return int64(bits.Reverse32(uint32(a))) }),
		unary("extractBits(a, 8u, 8u)", func(a int64) int64 { return extractBits(s, a, 8, 8) }),
	}, divisions(values, divisors), bitFields(values, u32.of(0, 5, 16), u32.of(0, 1, 16)), bitFields(values, u32.of(0), u32.of(32)))
	if s == i32 {
		checks = append(checks,
			unary("-a", func(a int64) int64 { return -a }),
			unary("a % -3", func(a int64) int64 { return a % -3 }),
			unary("sign(a)", func(a int64) int64 { return min(max(a, -1), 1) }),
		)
	}
	return checks
}

func divisions(dividends, divisors operand) []check {
	// WGSL divides by one in place of zero.
	quotient := integral(func(x []int64) int64 { return x[0] / cmp.Or(x[1], 1) })
	remainder := integral(func(x []int64) int64 { return x[0] % cmp.Or(x[1], 1) })
	return []check{
		{"a / b", dividends.typ, []operand{dividends, divisors}, quotient, 0},
		{"a / b", dividends.typ, []operand{dividends, divisors.asScalar()}, quotient, 0},
		{"a % b", dividends.typ, []operand{dividends, divisors}, remainder, 0},
	}
}

func bitFields(values, offsets, counts operand) []check {
	s := values.typ
	offsets, counts = offsets.asScalar(), counts.asScalar()
	extract := integral(func(x []int64) int64 { return extractBits(s, x[0], x[1], x[2]) })
	insert := integral(func(x []int64) int64 {
		mask := (int64(1)<<x[3] - 1) << x[2]
		return x[0]&^mask | x[1]<<x[2]&mask
	})
	return []check{
		{"extractBits(a, b, c)", s, []operand{values, offsets, counts}, extract, 0},
		{"insertBits(a, b, c, d)", s, []operand{values, s.of(0, -0x5a5a5a5b), offsets, counts}, insert, 0},
	}
}

func extractBits(s scalar, a, offset, count int64) int64 {
	count = min(count, 32-min(offset, 32))
	field := a >> offset & (1<<count - 1)
	if s == i32 && count > 0 && field>>(count-1) == 1 {
		return field - 1<<count
	}
	return field
}

func TestBooleans(t *testing.T) {
	pair := []operand{boolean.of(0, 1), boolean.of(0, 1)}
	checks := []check{
		{"!a", boolean, pair[:1], func(x []float64) float64 { return 1 - x[0] }, 0},
		{"a & b", boolean, pair, func(x []float64) float64 { return min(x[0], x[1]) }, 0},
		{"a | b", boolean, pair, func(x []float64) float64 { return max(x[0], x[1]) }, 0},
		{"a == b", boolean, pair, func(x []float64) float64 { return truth(x[0] == x[1]) }, 0},
		{"a != b", boolean, pair, func(x []float64) float64 { return truth(x[0] != x[1]) }, 0},
		{"select(a, !a, b)", boolean, pair, func(x []float64) float64 { return truth(x[0] != x[1]) }, 0},
	}
	onEveryDevice(t, func(t *testing.T, device *hal.Device) { runChecks(t, device, checks) })
}
