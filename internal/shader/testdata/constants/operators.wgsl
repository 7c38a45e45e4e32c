@compute @workgroup_size(1) fn main() {}

// Literals.
const_assert 0x1F == 31 && 0XfFu == 255u && 0x1e+2 == 32;
const_assert .5 == 0.5 && 5. == 5 && 1e2 == 100 && 25E-2 == 0.25 && 2f == 2.0 && 2h == 2.0;
const_assert 0x1.8p1 == 3 && 0x.4 == 0.25 && 0x1p-2f == 0.25 && 0x1.f == 1.9375;

// Precedence and association.
const_assert 2 + 3 * 4 == 14 && 10 - 3 - 2 == 5 && 100 / 10 / 5 == 2 && -2 * -3 == 6;
const_assert 1 << 4 == 16 && (6 & 3) == 2 && (6 | 3) == 7 && (6 ^ 3 ^ 1) == 4;
const_assert (true | false) && !(true & false) && true != false;

// Integers.
const_assert -7 / 2 == -3 && -7 % 2 == -1 && 7 % -2 == 1;
const_assert -8i >> 1 == -4 && 0x80000000u >> 31 == 1 && 1u << 31 == 0x80000000;
const_assert ~0u == 0xffffffff && ~0i == -1 && ~5 == -6;

// Abstract numbers have 64 bits, and concrete ones round after each operation.
const_assert (1 << 40) / (1 << 38) == 4 && 1 / 2 == 0 && 1 / 2.0 == 0.5;
const_assert 16777216.0 + 1 == 16777217 && 16777216f + 1 == 16777216;
const_assert 2048h + 1 == 2048 && 2048h + 3 == 2052;
const_assert 5.5 % 2 == 1.5 && -5.5 % 2 == -1.5 && 0.0 == -0.0;

// Conversions.
const_assert i32(-2.9) == -2 && u32(2.9) == 2 && u32(-1f) == 0 && f32(3u) == 3;
const_assert u32(-1i) == 0xffffffff && i32(0x80000000u) == -2147483648;
const_assert i32(1e20f) == 2147483520 && u32(1e20f) == 4294967040 && i32(-1e20) == -2147483648;
const_assert bool(2) && !bool(0.0) && u32(true) == 1 && f16(false) == 0;
const_assert f16(65519.0) == 65504 && f16(0x1p-25) == 0 && f16(0x1.8p-25) == 0x1p-24;
const_assert bitcast<u32>(1f) == 0x3f800000 && bitcast<f32>(0xc0000000u) == -2 && bitcast<i32>(0xffffffffu) == -1;
const_assert bitcast<u32>(0xffffffff) == 0xffffffff && bitcast<u32>(-0f) == 0x80000000;
const_assert bitcast<u32>(vec2h(1, -2)) == 0xc0003c00;
const_assert all(bitcast<vec4h>(vec2u(0x40003c00, 0x44004200)) == vec4h(1, 2, 3, 4));

// Vectors.
const V = vec4(1, vec2(2, 3), 4);
const_assert V.x == 1 && V[3] == 4 && V.b == 3 && all(V.wzx == vec3(4, 3, 1));
const_assert all(V * 2 == V + V) && all(12 / V == vec4(12, 6, 4, 3)) && all(V * 0.5 == vec4(0.5, 1, 1.5, 2));
const_assert all((V > vec4(2)) == vec4(false, false, true, true)) && all(vec2(1u) << vec2(1, 2) == vec2(2, 4));
const_assert all(vec3() == vec3u(0)) && all(vec2i(vec2(1.5, -1.5)) == vec2(1, -1)) && all(-V.xy == vec2(-1, -2));

// Arrays and structs, declared after their use.
const_assert TABLE[1][0] == 2.5 && TABLE[0].y == 2 && array<u32, 3>()[2] == 0;
const_assert PAIR.second[1] == 7 && PAIR.first == 1 && Pair().second[0] == 0;
const TABLE = array(vec2(1, 2), vec2(2.5, 3));
const PAIR = Pair(1, array(6, 7));
struct Pair { first: f32, @if(false) gone: Missing, second: array<u32, 2> }

// A constant on the left hides the right.
const_assert (true || 1 / 0 == 0) && !(false && missing);

// Template lists beside comparisons.
const A = 1;
const B = 2;
const NESTED: array<vec2<u32>,select(2, 1, (B > A))>= array(vec2(3u));
const_assert A < B && B > A && (A < B) == (B > A) && A <= B && NESTED[0].x == 3;

// A declaration hides a predeclared name.
const step = 3;
const_assert step == 3;
