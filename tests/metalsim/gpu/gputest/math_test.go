package gputest

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/x448/float16"
)

// A function is an expression of x, y and z, with its value computed in Go.
type function[T any] struct {
	expression string
	want       func(x, y, z T) T
}

func unary(f func(float64) float64) func(x, y, z float64) float64 {
	return func(x, _, _ float64) float64 { return f(x) }
}

func binaryOf(f func(x, y float64) float64) func(x, y, z float64) float64 {
	return func(x, y, _ float64) float64 { return f(x, y) }
}

// In these x is from -4 to 4, y from 1 to 3, and z from 0 to 1. T is the type of all three.
var floatFunctions = []function[float64]{
	{"abs(x)", unary(math.Abs)}, {"fabs(x)", unary(math.Abs)},
	{"ceil(x)", unary(math.Ceil)}, {"floor(x)", unary(math.Floor)}, {"trunc(x)", unary(math.Trunc)},
	{"rint(x)", unary(math.RoundToEven)}, {"round(x)", unary(math.Round)},
	{"sin(x)", unary(math.Sin)}, {"cos(x)", unary(math.Cos)}, {"tan(x)", unary(math.Tan)}, {"atan(x)", unary(math.Atan)},
	{"sinh(x)", unary(math.Sinh)}, {"cosh(x)", unary(math.Cosh)}, {"tanh(x)", unary(math.Tanh)}, {"asinh(x)", unary(math.Asinh)},
	{"exp(x)", unary(math.Exp)}, {"exp2(x)", unary(math.Exp2)},
	{"exp10(x)", func(x, _, _ float64) float64 { return math.Pow(10, x) }},
	{"asin(z)", func(_, _, z float64) float64 { return math.Asin(z) }},
	{"acos(z)", func(_, _, z float64) float64 { return math.Acos(z) }},
	{"atanh(z)", func(_, _, z float64) float64 { return math.Atanh(z) }},
	{"acosh(y)", func(_, y, _ float64) float64 { return math.Acosh(y) }},
	{"log(y)", func(_, y, _ float64) float64 { return math.Log(y) }},
	{"log2(y)", func(_, y, _ float64) float64 { return math.Log2(y) }},
	{"log10(y)", func(_, y, _ float64) float64 { return math.Log10(y) }},
	{"sqrt(y)", func(_, y, _ float64) float64 { return math.Sqrt(y) }},
	{"rsqrt(y)", func(_, y, _ float64) float64 { return 1 / math.Sqrt(y) }},
	{"pow(y, x)", func(x, y, _ float64) float64 { return math.Pow(y, x) }},
	{"powr(y, x)", func(x, y, _ float64) float64 { return math.Pow(y, x) }},
	{"fract(x)", func(x, _, _ float64) float64 { return x - math.Floor(x) }},
	{"ldexp(x, 3)", func(x, _, _ float64) float64 { return 8 * x }},
	{"atan2(x, y)", binaryOf(math.Atan2)}, {"fmod(x, y)", binaryOf(math.Mod)}, {"fdim(x, y)", binaryOf(math.Dim)},
	{"max(x, y)", binaryOf(math.Max)}, {"min(x, y)", binaryOf(math.Min)},
	{"copysign(y, x)", func(x, y, _ float64) float64 { return math.Copysign(y, x) }},
	{"divide(x, y)", func(x, y, _ float64) float64 { return x / y }},
	{"fma(x, y, z)", math.FMA},
	{"max3(x, y, z)", func(x, y, z float64) float64 { return max(x, y, z) }},
	{"min3(x, y, z)", func(x, y, z float64) float64 { return min(x, y, z) }},
	{"clamp(x, z, y)", func(x, y, z float64) float64 { return min(max(x, z), y) }},
	{"saturate(x)", func(x, _, _ float64) float64 { return min(max(x, 0), 1) }},
	{"sign(x)", func(x, _, _ float64) float64 { return float64(bit(x > 0) - bit(x < 0)) }},
	{"step(y, x)", func(x, y, _ float64) float64 { return float64(bit(x >= y)) }},
	{"mix(z, y, z)", func(_, y, z float64) float64 { return (1-z)*z + z*y }},
	{"smoothstep(z, y, x)", func(x, y, z float64) float64 {
		t := min(max((x-z)/(y-z), 0), 1)
		return 3*t*t - 2*t*t*t
	}},
	{"select(y, z, x < y)", func(x, y, z float64) float64 { return []float64{y, z}[bit(x < y)] }},
	{"T(signbit(x))", func(x, _, _ float64) float64 { return float64(bit(x < 0)) }},
}

const samples = 64

// applyAll is a kernel that applies each function to inputs that are [samples] each of x, y and
// z. A thread takes a scalar or a vector.
func applyAll[T any](functions []function[T], valueType string) string {
	var source strings.Builder
	fmt.Fprintf(&source, `%susing T = %s;
kernel void apply(device const T* inputs [[buffer(0)]], device T* results [[buffer(1)]],
                  uint id [[thread_position_in_grid]], uint count [[threads_per_grid]]) {
    const T x = inputs[id], y = inputs[count + id], z = inputs[2 * count + id];
`, preamble, valueType)
	for i, f := range functions {
		fmt.Fprintf(&source, "    results[%d * count + id] = %s;\n", i, f.expression)
	}
	return source.String() + "}\n"
}

func toHalves(values []float32) []float16.Float16 {
	halves := make([]float16.Float16, len(values))
	for i, value := range values {
		halves[i] = float16.Fromfloat32(value)
	}
	return halves
}

func TestFloatFunctions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	inputs := make([]float32, 3*samples)
	for i := range samples {
		inputs[i], inputs[samples+i], inputs[2*samples+i] = 8*random.Float32()-4, 1+2*random.Float32(), 0.99*random.Float32()
	}
	copy(inputs, []float32{0, 0.5, -1.5, 2.5}) // ties
	for i, rounded := range toHalves(inputs) {
		inputs[i] = rounded.Float32()
	}

	g := openGPU(t)
	for valueType, width := range map[string]int{"float": 1, "float4": 4, "half": 1, "half2": 2} {
		g.compile(applyAll(floatFunctions, valueType), false)
		results, tolerance := make([]float32, len(floatFunctions)*samples), 1e-6
		if strings.HasPrefix(valueType, "half") {
			g.bind(toHalves(inputs), toHalves(results))
			g.run(one("apply", samples/width))
			for i, result := range read[float16.Float16](g, 1) {
				results[i] = result.Float32()
			}
			tolerance = 2e-3
		} else {
			g.bind(inputs, results)
			g.run(one("apply", samples/width))
			results = read[float32](g, 1)
		}
		for i, got := range results {
			f, at := floatFunctions[i/samples], i%samples
			x, y, z := float64(inputs[at]), float64(inputs[samples+at]), float64(inputs[2*samples+at])
			want := f.want(x, y, z)
			assert.InDelta(t, want, got, tolerance*max(math.Abs(want), 0.05), "%s of %s %v, %v, %v", f.expression, valueType, x, y, z)
		}
	}
}

// integerFunctions are for int32 or uint32, whose range is given.
func integerFunctions[T int32 | uint32](lowest, highest int64) []function[T] {
	saturated := func(value int64) T { return T(min(max(value, lowest), highest)) }
	return []function[T]{
		{"abs(x)", func(x, _, _ T) T { return T(max(int64(x), -int64(x))) }},
		{"clz(x)", func(x, _, _ T) T { return T(bits.LeadingZeros32(uint32(x))) }},
		{"ctz(x)", func(x, _, _ T) T { return T(bits.TrailingZeros32(uint32(x))) }},
		{"popcount(x)", func(x, _, _ T) T { return T(bits.OnesCount32(uint32(x))) }},
		{"reverse_bits(x)", func(x, _, _ T) T { return T(bits.Reverse32(uint32(x))) }},
		{"rotate(x, y)", func(x, y, _ T) T { return T(bits.RotateLeft32(uint32(x), int(y&31))) }},
		{"max3(x, y, z)", func(x, y, z T) T { return max(x, y, z) }},
		{"min3(x, y, z)", func(x, y, z T) T { return min(x, y, z) }},
		{"clamp(x, min(y, z), max(y, z))", func(x, y, z T) T { return min(max(x, min(y, z)), max(y, z)) }},
		{"addsat(x, y)", func(x, y, _ T) T { return saturated(int64(x) + int64(y)) }},
		{"subsat(x, y)", func(x, y, _ T) T { return saturated(int64(x) - int64(y)) }},
		{"hadd(x, y)", func(x, y, _ T) T { return T((int64(x) + int64(y)) >> 1) }},
		{"rhadd(x, y)", func(x, y, _ T) T { return T((int64(x) + int64(y) + 1) >> 1) }},
		{"mulhi(x, y)", func(x, y, _ T) T { return T(int64(x) * int64(y) >> 32) }},
		{"extract_bits(x, 5, 9)", func(x, _, _ T) T { return x << 18 >> 23 }},
		{"extract_bits(x, 0, 32)", func(x, _, _ T) T { return x }},
		{"extract_bits(x, 32, 0)", func(_, _, _ T) T { return 0 }},
		{"insert_bits(x, y, 4, 8)", func(x, y, _ T) T { return x&^0xff0 | y<<4&0xff0 }},
		{"x << y", func(x, y, _ T) T { return x << (y & 31) }},
		{"x >> y >> 33", func(x, y, _ T) T { return x >> (y & 31) >> 1 }},
		{"T(x < y) + T(x == x)", func(x, y, _ T) T { return T(bit(x < y) + 1) }},
	}
}

func testIntegerFunctions[T int32 | uint32](t *testing.T, valueType string, width int, functions []function[T]) {
	random := rand.New(rand.NewPCG(2, 2))
	inputs := make([]T, 3*samples)
	for i := range inputs {
		inputs[i] = T(random.Uint32())
	}
	for i, edge := range []uint32{0, 1, 1 << 31, math.MaxUint32} {
		inputs[i] = T(edge)
	}
	g := load(t, applyAll(functions, valueType))
	g.bind(inputs, make([]T, len(functions)*samples))
	g.run(one("apply", samples/width))
	for i, got := range read[T](g, 1) {
		f, at := functions[i/samples], i%samples
		x, y, z := inputs[at], inputs[samples+at], inputs[2*samples+at]
		assert.Equal(t, f.want(x, y, z), got, "%s of %s %v, %v, %v", f.expression, valueType, x, y, z)
	}
}

func TestIntegerFunctions(t *testing.T) {
	signed, unsigned := integerFunctions[int32](math.MinInt32, math.MaxInt32), integerFunctions[uint32](0, math.MaxUint32)
	testIntegerFunctions(t, "int", 1, signed)
	testIntegerFunctions(t, "int4", 4, signed)
	testIntegerFunctions(t, "uint", 1, unsigned)
	testIntegerFunctions(t, "uint2", 2, unsigned)
}

func TestFastMath(t *testing.T) {
	const source = preamble + `kernel void tangents(device float* y [[buffer(0)]]) {
    y[1] = tanh(y[0]);
    y[2] = precise::tanh(y[0]);
    y[3] = fast::tanh(y[0]);
}`
	g := openGPU(t)
	for _, fastMath := range bothWays {
		g.compile(source, fastMath)
		g.bind([]float32{50, 0, 0, 0})
		g.run(one("tangents", 1))
		y := read[float32](g, 0)
		assert.Equal(t, fastMath, math.IsNaN(float64(y[1])))
		assert.Equal(t, float32(1), y[2])
		assert.True(t, math.IsNaN(float64(y[3])))
	}
}
