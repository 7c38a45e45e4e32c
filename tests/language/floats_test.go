package language

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/hal"
)

// accuracy is the error that WGSL allows each kind of function, on the operands used here.
type accuracy struct{ arithmetic, power, angle float64 }

func TestF32(t *testing.T) {
	checks := floatChecks(f32, accuracy{arithmetic: 0x1p-21, power: 0x1p-18, angle: 0x1p-11})
	onEveryDevice(t, func(t *testing.T, device *hal.Device) { runChecks(t, device, checks) })
}

func TestF16(t *testing.T) {
	checks := floatChecks(f16, accuracy{arithmetic: 0x1p-9, power: 0x1p-9, angle: 0x1p-9})
	large := f16.of(-65504, -300, 1, 300, 65504)
	checks = append(checks,
		check{"a * b", f16, []operand{large, large}, func(x []float64) float64 { return x[0] * x[1] }, 0},
		check{"a + b", f16, []operand{large, large}, func(x []float64) float64 { return x[0] + x[1] }, 0},
	)
	withEveryF16(t, func(t *testing.T, device *hal.Device) { runChecks(t, device, checks) })
}

func TestRoundingTiesGoToEven(t *testing.T) {
	var checks []check
	for _, s := range []scalar{f32, f16} {
		ties := s.of(-7.5, -2.5, 0.5, 1.5, 2.5)
		checks = append(checks, check{"round(a)", s, []operand{ties}, func(x []float64) float64 { return math.RoundToEven(x[0]) }, 0})
	}
	withEveryF16(t, func(t *testing.T, device *hal.Device) {
		if name := device.Info().Name; strings.HasPrefix(name, "llvmpipe") && strings.Contains(name, "512 bits") {
			t.Skip("lavapipe on 512-bit vectors rounds the ties of RoundEven away from zero")
		}
		runChecks(t, device, checks)
	})
}

func floatChecks(s scalar, allowed accuracy) []check {
	var (
		mixed    = s.of(-7.5, -2.5, -1, -0.3, 0, 0.5, 1, 1.5, 2.5, 3.7)
		nonzero  = s.of(-4, -1.25, 0.75, 2)
		positive = s.of(0.01, 0.3, 1, 2, 3.7, 100)
		unit     = s.of(-0.9, -0.5, 0, 0.25, 0.9)
		angle    = s.of(-3, -1.2, -0.1, 0, 0.7, 1, 2.5)
		huge     = s.of(-60000, -100, -45, -9, 6, 11, 45, 100, 60000)
		pair     = []operand{mixed, mixed}
	)
	unary := func(name string, a operand, f func(float64) float64, tolerance float64) check {
		return check{name + "(a)", s, []operand{a}, func(x []float64) float64 { return f(x[0]) }, tolerance}
	}
	binary := func(expr string, a, b operand, f func(a, b float64) float64, tolerance float64) check {
		return check{expr, s, []operand{a, b}, func(x []float64) float64 { return f(x[0], x[1]) }, tolerance}
	}
	mix := func(x []float64) float64 { return x[0]*(1-x[2]) + x[1]*x[2] }
	smoothstep := func(x []float64) float64 {
		t := min(max((x[2]-x[0])/(x[1]-x[0]), 0), 1)
		return t * t * (3 - 2*t)
	}

	return slices.Concat(comparisons(mixed), choices(mixed), []check{
		unary("-", mixed, func(a float64) float64 { return -a }, 0),
		{"a + b", s, pair, func(x []float64) float64 { return x[0] + x[1] }, 0},
		{"a - b", s, pair, func(x []float64) float64 { return x[0] - x[1] }, 0},
		{"a * b", s, pair, func(x []float64) float64 { return x[0] * x[1] }, 0},
		binary("a * b", mixed, mixed.asScalar(), func(a, b float64) float64 { return a * b }, 0),
		binary("b - a", mixed, mixed.asScalar(), func(a, b float64) float64 { return b - a }, 0),
		binary("a / b", mixed, nonzero, func(a, b float64) float64 { return a / b }, allowed.arithmetic),
		binary("a % b", s.of(-7.125, -0.5, 0, 1.125, 5.5), nonzero, math.Mod, allowed.arithmetic),

		unary("abs", mixed, math.Abs, 0),
		unary("ceil", mixed, math.Ceil, 0),
		unary("floor", mixed, math.Floor, 0),
		unary("fract", mixed, func(a float64) float64 { return a - math.Floor(a) }, allowed.arithmetic),
		unary("round", s.of(-7.6, -2.4, -1, -0.3, 0, 0.6, 3.7), math.Round, 0),
		unary("saturate", mixed, func(a float64) float64 { return min(max(a, 0), 1) }, 0),
		unary("sign", mixed, sign, 0),
		unary("trunc", mixed, math.Trunc, 0),
		binary("step(a, b)", mixed, mixed, func(edge, x float64) float64 { return truth(edge <= x) }, 0),
		{"fma(a, b, c)", s, []operand{mixed, unit, unit}, func(x []float64) float64 { return x[0]*x[1] + x[2] }, allowed.arithmetic},
		{"mix(a, b, c)", s, []operand{unit, unit, s.of(0, 0.25, 1)}, mix, allowed.arithmetic},
		{"mix(a, b, c)", s, []operand{unit, unit, s.of(0, 0.25, 1).asScalar()}, mix, allowed.arithmetic},
		{"smoothstep(a, b, c)", s, []operand{s.of(-2, 0), s.of(1, 3), mixed}, smoothstep, allowed.power},

		unary("exp", mixed, math.Exp, allowed.power),
		unary("exp2", mixed, math.Exp2, allowed.power),
		unary("inverseSqrt", positive, func(a float64) float64 { return 1 / math.Sqrt(a) }, allowed.power),
		unary("log", positive, math.Log, allowed.power),
		unary("log2", positive, math.Log2, allowed.power),
		unary("sqrt", positive, math.Sqrt, allowed.power),
		binary("pow(a, b)", positive, s.of(-1.5, 0, 0.5, 2), math.Pow, allowed.power),
		binary("ldexp(a, b)", mixed, i32.of(-5, 0, 1, 10), func(a, b float64) float64 { return math.Ldexp(a, int(b)) }, 0),

		unary("acos", unit, math.Acos, allowed.angle),
		unary("asin", unit, math.Asin, allowed.angle),
		unary("atan", mixed, math.Atan, allowed.angle),
		binary("atan2(a, b)", nonzero, nonzero, math.Atan2, allowed.angle),
		unary("cos", angle, math.Cos, allowed.angle),
		unary("sin", angle, math.Sin, allowed.angle),
		unary("tan", unit, math.Tan, allowed.angle),
		unary("cosh", mixed, math.Cosh, allowed.power),
		unary("sinh", mixed, math.Sinh, allowed.power),
		unary("tanh", mixed, math.Tanh, allowed.power),
		unary("tanh", huge, math.Tanh, allowed.power),
	})
}

func TestConversions(t *testing.T) {
	convert := func(from operand, to scalar, f func(float64) float64) check {
		return check{"T(a)", to, []operand{from}, func(x []float64) float64 { return f(x[0]) }, 0}
	}
	same := func(a float64) float64 { return a }
	nonzero := func(a float64) float64 { return truth(a != 0) }
	var (
		floats   = f32.of(-0x1p31, -70000.5, -1.9, -0.5, 0, 0.9, 2.5, 70000.5, 2e9)
		halves   = f16.of(-65504, -1.9, 0, 0.9, 2.5, 65504)
		signed   = i32.of(math.MinInt32, -7, 0, 1, 1<<24)
		unsigned = u32.of(0, 1, 1<<24, 1<<31, 1<<32-256)
		booleans = boolean.of(0, 1)
		// Ties, both sides of overflow, and subnormal results.
		narrowed = f32.of(0, 0.1, -0.3, 1+0x1p-11, 1+0x3p-11, 2049, 2051, 65519, 65520, -1e6, 0x1p-14, 0x1p-20, 0x3p-25)
	)
	checks := []check{
		convert(floats, i32, math.Trunc),
		convert(f32.of(0, 0.9, 2.5, 70000.5, 4e9), u32, math.Trunc),
		convert(floats, boolean, nonzero),
		// A driver may drop a narrowing that is at once widened again, so a product by one comes between.
		{"T(a) * b", f16, []operand{narrowed, f16.of(1)}, func(x []float64) float64 { return x[0] }, 0},
		convert(halves, f32, same),
		convert(halves, i32, math.Trunc),
		convert(f16.of(0, 0.9, 2.5, 65504), u32, math.Trunc),
		convert(halves, boolean, nonzero),
		convert(signed, f32, same),
		convert(signed, u32, same),
		convert(signed, boolean, nonzero),
		convert(i32.of(-2048, -7, 0, 4096), f16, same),
		convert(unsigned, f32, same),
		convert(unsigned, i32, same),
		convert(unsigned, boolean, nonzero),
		convert(u32.of(0, 15, 65504), f16, same),
		convert(booleans, f32, same),
		convert(booleans, f16, same),
		convert(booleans, i32, same),
		convert(booleans, u32, same),
	}
	withEveryF16(t, func(t *testing.T, device *hal.Device) { runChecks(t, device, checks) })
}
