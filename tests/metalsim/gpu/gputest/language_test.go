package gputest

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const declarations = `
using Quad = float4;
typedef vec<int, 2> Pair;
struct Packed { uint before; packed_float3 values; };
constant float2 ORIGIN = float2(3.0f, 4.0f);

template <typename T> T doubled(int4 values) { return T(values) * 2; }

float4 declared(float value) {
    float4 spread(value, float2(2.0f, 3.0f), 4);
    return spread;
}

float4 unpacked(float3 values) {
    Packed packed;
    packed.values = values;
    packed.values += 1.0f;
    const float3 twice = packed.values * 2.0f;
    return float4(twice, dot(packed.values, values));
}

float unset(uint i) {
    float values[2];
    return values[i];
}
`

var inf, nan = float32(math.Inf(1)), float32(math.NaN())

// In these, one is 1.0f and counts is int4(1, 2, 3, 4), which the compiler cannot know.
var expressions = []struct {
	text string
	want [4]float32
}{
	// Constructors and conversions.
	{"float4(one)", [4]float32{1, 1, 1, 1}},
	{"float4()", [4]float32{}},
	{"float4(counts)", [4]float32{1, 2, 3, 4}},
	{"float4(float2(counts.wz), 7, one)", [4]float32{4, 3, 7, 1}},
	{"static_cast<float4>(counts)", [4]float32{1, 2, 3, 4}},
	{"Quad(half4(half2(Pair(9)), metal::vec<half, 2>(counts.xy)))", [4]float32{9, 9, 1, 2}},
	{"doubled<float4>(counts)", [4]float32{2, 4, 6, 8}},
	{"declared(one)", [4]float32{1, 2, 3, 4}},
	{"float4(ORIGIN, ORIGIN.yx)", [4]float32{3, 4, 4, 3}},
	{"float4(int4(float4(-1.9f, 1.9f, NAN, 1e20f) * one))", [4]float32{-1, 1, 0, 1 << 31}},
	{"float4(as_type<uchar4>(0x04030201 * counts.x))", [4]float32{1, 2, 3, 4}},
	{"unpacked(float3(counts.xyz))", [4]float32{4, 6, 8, 20}},

	// Sizes.
	{"float4(sizeof(float3), alignof(half3), sizeof(bool3), alignof(bool2))", [4]float32{16, 8, 4, 2}},
	{"float4(sizeof(packed_float3), alignof(packed_half4), sizeof(Packed), sizeof(1.0))", [4]float32{12, 2, 16, 4}},
	{"float4(is_floating_point_v<half4>, is_integral_v<metal::uint2>, is_signed_v<uint3>, is_integral_v<float>)", [4]float32{1, 1, 0, 0}},

	// Comparisons give bool vectors, in which true is 1.
	{"float4(counts > 2)", [4]float32{0, 0, 1, 1}},
	{"float4(!(counts > 2) | (float4(counts) == 4.0f))", [4]float32{1, 1, 0, 1}},
	{"float4((half4(counts) < 3.0h) != (counts < 2))", [4]float32{0, 1, 0, 0}},
	{"float4(bool4(counts - 2))", [4]float32{1, 0, 1, 1}},
	{"float4(all(counts > 0), all(counts > 1), any(counts > 3), (counts < 2).x)", [4]float32{1, 0, 1, 1}},

	// half and bfloat round after every operation, to even.
	{"float4(half(300 * one) * 300.0h / 300.0h)", [4]float32{inf, inf, inf, inf}},
	{"float4(half4(counts) * 30000.0h / 30000.0h)", [4]float32{1, 2, inf, inf}},
	{"float4(half4(2048.0f + float4(counts)))", [4]float32{2048, 2050, 2052, 2052}},
	{"float4(bfloat4(256.0f + float4(counts)))", [4]float32{256, 258, 260, 260}},
	{"float4(bfloat(one) + 256.0bf - 256.0bf)", [4]float32{}},
	{"float4(fma(half(one) + 0x1p-10h, half(1.5f), -0x1p-24h))", [4]float32{1.5009765625, 1.5009765625, 1.5009765625, 1.5009765625}},

	// Edges of the library.
	{"float4(max(NAN * one, 2.0f), sign(NAN * one), fract(-1e-10f * one), precise::sqrt(half(4 * one)))", [4]float32{2, 0, 1 - 0x1p-24, 2}},
	{"float4(isnan(float4(one, NAN, INFINITY, 0)))", [4]float32{0, 1, 0, 0}},
	{"float4(isinf(half4(one, NAN, 1e5f, 0)))", [4]float32{0, 0, 1, 0}},
	{"float4(isnormal(half4(one, 1e-5f, INFINITY, 0)))", [4]float32{1, 0, 0, 0}},
	{"float4(clz(uchar(counts.x)), ctz(ushort(counts.x - 1)), popcount(-long(counts.x)), reverse_bits(uchar(counts.x)))", [4]float32{7, 16, 64, 128}},
	{"float4(numeric_limits<char>::min(), numeric_limits<ushort>::max(), numeric_limits<half>::lowest(), numeric_limits<float>::infinity())", [4]float32{-128, 65535, -65504, inf}},

	// Geometry and packing.
	{"float4(cross(float3(counts.xyz), float3(4, 5, 7)), dot(float4(counts), float4(counts)))", [4]float32{-1, 5, -3, 30}},
	{"float4(normalize(ORIGIN * one), length(ORIGIN * one), distance_squared(ORIGIN, float2(one)))", [4]float32{0.6, 0.8, 5, 13}},
	{"float4(as_type<uchar4>(pack_float_to_unorm4x8(float4(-1, 0.2f, one, 2))))", [4]float32{0, 51, 255, 255}},
	{"float4(as_type<char4>(pack_float_to_snorm4x8(float4(-2, -0.25f, 0, one))))", [4]float32{-127, -32, 0, 127}},
	{"unpack_unorm4x8_to_float(0xff003300u * counts.x)", [4]float32{0, 0.2, 0, 1}},
	{"unpack_snorm4x8_to_float(0x7f008180u * counts.x)", [4]float32{-1, -1, 0, 1}},

	{"float4(unset(counts.x))", [4]float32{nan, nan, nan, nan}},
}

func TestExpressions(t *testing.T) {
	var source strings.Builder
	source.WriteString(preamble + declarations + `
kernel void evaluate(constant int4& inputs [[buffer(0)]], device float4* results [[buffer(1)]]) {
    const int4 counts = inputs;
    const float one = float(counts.x);
`)
	for i, expression := range expressions {
		fmt.Fprintf(&source, "    results[%d] = %s;\n", i, expression.text)
	}
	g := load(t, source.String()+"}\n")
	g.bind([]int32{1, 2, 3, 4}, make([][4]float32, len(expressions)))
	g.run(one("evaluate", 1))
	for i, got := range read[[4]float32](g, 1) {
		// As text, NaN equals NaN.
		assert.Equal(t, fmt.Sprint(expressions[i].want), fmt.Sprint(got), expressions[i].text)
	}
}
