package language

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weft/weft/hal"
)

// scalar is a scalar type of WGSL. A float64 holds any value of any of them.
type scalar string

const (
	boolean scalar = "bool"
	i32     scalar = "i32"
	u32     scalar = "u32"
	f32     scalar = "f32"
	f16     scalar = "f16"
)

func (s scalar) isFloat() bool { return s == f32 || s == f16 }

// carrier is the 32-bit type in which a value travels to and from a kernel.
func (s scalar) carrier() scalar {
	switch s {
	case boolean:
		return u32
	case f16:
		return f32
	}
	return s
}

func (s scalar) encode(x float64) uint32 {
	if s.isFloat() {
		return floatBits(x)
	}
	return uint32(int64(x))
}

func (s scalar) decode(bits uint32) float64 {
	switch {
	case s.isFloat():
		return floatValue(bits)
	case s == i32:
		return float64(int32(bits))
	}
	return float64(bits)
}

// round returns the nearest float of the type, or wraps an integer.
func (s scalar) round(x float64) float64 {
	if s != f16 {
		return s.decode(s.encode(x))
	}
	const digits, leastExponent, overflow = 11, -24, 65520
	if math.Abs(x) >= overflow {
		return math.Copysign(math.Inf(1), x)
	}
	_, exponent := math.Frexp(x)
	step := math.Ldexp(1, max(exponent-digits, leastExponent))
	return math.RoundToEven(x/step) * step
}

func (s scalar) spell(width int) string {
	if width == 1 {
		return string(s)
	}
	return fmt.Sprintf("vec%d<%s>", width, s)
}

// operand is the values that one of a, b, c and d takes.
type operand struct {
	typ    scalar
	values []float64
	narrow bool // it stays a scalar beside vectors
}

func (s scalar) of(values ...float64) operand {
	return operand{typ: s, values: mapped(values, s.round)}
}

func (o operand) asScalar() operand {
	o.narrow = true
	return o
}

// check is an expression that works on each component of the operands a, b, c and d.
// In it, T is the result type.
type check struct {
	expr      string
	result    scalar
	operands  []operand
	want      func(x []float64) float64
	tolerance float64 // relative, and absolute for results below 1
}

// sample returns the operands of one component. Consecutive ones count through all combinations.
func (c check) sample(component, width int) []float64 {
	period := 1
	return mapped(c.operands, func(o operand) float64 {
		position := component
		if o.narrow {
			position -= component % width
		}
		value := o.values[position/period%len(o.values)]
		period *= len(o.values)
		return value
	})
}

func (c check) combinations() int {
	count := 1
	for _, o := range c.operands {
		count *= len(o.values)
	}
	return count
}

func (c check) accepts(got, want float64) bool {
	if math.IsInf(want, 0) || math.IsNaN(want) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	return math.Abs(got-want) <= c.tolerance*max(1, math.Abs(want))
}

const (
	expressionThreads = 64
	// A vec3 takes the room of a vec4, which hides no fault and keeps one layout for all widths.
	wordsPerValue = 4
)

const expressionKernel = `
var<uniform> threads: u32;
var<storage, read> input: array<vec4u>;
var<storage, read_write> output: array<vec4u>;
%s
@compute @workgroup_size(%d)
fn main(@builtin(global_invocation_id) id: vec3u) {
%s}
`

// expressionSource puts all checks in one kernel. Each operand and each result is a row with one value for each thread.
func expressionSource(checks []check, width int) string {
	swizzle := func(width int) string { return "xyzw"[:width] }
	var functions, body strings.Builder
	row := 0
	for i, c := range checks {
		fmt.Fprintf(&functions, "fn check%d(i: u32) -> %s {\n", i, c.result.spell(width))
		for j, o := range c.operands {
			n := width
			if o.narrow {
				n = 1
			}
			fmt.Fprintf(&functions, "    let %c = %s(bitcast<%s>(input[%d * threads + i].%s));\n",
				'a'+j, o.typ.spell(n), o.typ.carrier().spell(n), row, swizzle(n))
			row++
		}
		fmt.Fprintf(&functions, "    return %s;\n}\n", strings.ReplaceAll(c.expr, "T(", c.result.spell(width)+"("))
		fmt.Fprintf(&body, "    output[%d * threads + id.x] = vec4u(bitcast<%s>(%s(check%d(id.x)))%s);\n",
			i, u32.spell(width), c.result.carrier().spell(width), i, strings.Repeat(", 0", wordsPerValue-width))
	}
	return fmt.Sprintf(expressionKernel, &functions, expressionThreads, &body)
}

// runChecks evaluates checks on scalars and on vectors.
func runChecks(t *testing.T, device *hal.Device, checks []check) {
	for _, width := range []int{1, 3} {
		t.Run(fmt.Sprint("width ", width), func(t *testing.T) { runChecksAtWidth(t, device, checks, width) })
	}
}

func runChecksAtWidth(t *testing.T, device *hal.Device, checks []check, width int) {
	groups := 1
	for _, c := range checks {
		groups = max(groups, (c.combinations()+expressionThreads-1)/expressionThreads)
	}
	threads := groups * expressionThreads
	word := func(component int) int { return component/width*wordsPerValue + component%width }

	var input []uint32
	for _, c := range checks {
		for j, o := range c.operands {
			row := make([]uint32, threads*wordsPerValue)
			for component := range threads * width {
				row[word(component)] = o.typ.encode(c.sample(component, width)[j])
			}
			input = append(input, row...)
		}
	}
	output := launch{
		files:   fstest.MapFS{"checks.wgsl": {Data: []byte(expressionSource(checks, width))}},
		path:    "checks.wgsl",
		params:  map[string]any{"threads": threads},
		grid:    []int{groups},
		input:   input,
		outputs: len(checks) * threads * wordsPerValue,
	}.run(t, device)

	for i, c := range checks {
		row := output[i*threads*wordsPerValue:]
		for component := range threads * width {
			x := c.sample(component, width)
			got, want := c.result.decode(row[word(component)]), c.result.round(c.want(x))
			if !c.accepts(got, want) {
				t.Errorf("%s, as %s, of %s %v is %v, want %v", c.expr, c.result, c.operands[0].typ, x, got, want)
				break
			}
		}
	}
}

func truth(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// comparisons returns the checks of all six comparisons.
func comparisons(values operand) []check {
	pair := []operand{values, values}
	return []check{
		{"a == b", boolean, pair, func(x []float64) float64 { return truth(x[0] == x[1]) }, 0},
		{"a != b", boolean, pair, func(x []float64) float64 { return truth(x[0] != x[1]) }, 0},
		{"a < b", boolean, pair, func(x []float64) float64 { return truth(x[0] < x[1]) }, 0},
		{"a <= b", boolean, pair, func(x []float64) float64 { return truth(x[0] <= x[1]) }, 0},
		{"a > b", boolean, pair, func(x []float64) float64 { return truth(x[0] > x[1]) }, 0},
		{"a >= b", boolean, pair, func(x []float64) float64 { return truth(x[0] >= x[1]) }, 0},
	}
}

// choices returns the checks of the functions that return one of their operands.
func choices(values operand) []check {
	s, condition := values.typ, boolean.of(0, 1)
	pick := func(x []float64) float64 { return x[int(x[2])] }
	return []check{
		{"min(a, b)", s, []operand{values, values}, func(x []float64) float64 { return min(x[0], x[1]) }, 0},
		{"max(a, b)", s, []operand{values, values}, func(x []float64) float64 { return max(x[0], x[1]) }, 0},
		{"clamp(a, b, c)", s, []operand{values, s.of(0, 1, 2), s.of(2, 7)}, func(x []float64) float64 { return min(max(x[0], x[1]), x[2]) }, 0},
		{"select(a, b, c)", s, []operand{values, values, condition}, pick, 0},
		{"select(a, b, c)", s, []operand{values, values, condition.asScalar()}, pick, 0},
	}
}

func sign(x float64) float64 { return truth(x > 0) - truth(x < 0) }
