@compute @workgroup_size(1) fn main() {}

const_assert abs(-3) == 3 && abs(-2.5f) == 2.5 && abs(3u) == 3 && sign(-7) == -1 && sign(0.5) == 1 && sign(0f) == 0;
const_assert min(2, 1.5) == 1.5 && max(2u, 3) == 3 && clamp(9, 1, 4) == 4 && clamp(-9, 1, 4) == 1 && saturate(1.5) == 1;
const_assert ceil(-1.5) == -1 && floor(-1.5) == -2 && trunc(-1.5) == -1 && fract(-1.25) == 0.75;
const_assert round(2.5) == 2 && round(3.5) == 4;
const_assert fma(2, 3, 4) == 10 && mix(2, 6, 0.25) == 3 && all(mix(vec2(0, 4), vec2(4, 8), 0.5) == vec2(2, 6));
const_assert step(1, 1) == 1 && step(1, 0.5) == 0 && smoothstep(0, 4, 1) == 0.15625;
const_assert select(1, 2, true) == 2 && all(select(vec2(1, 2), vec2(3, 4), vec2(false, true)) == vec2(1, 4));
const_assert all(select(vec2(1, 2), vec2(3, 4), true) == vec2(3, 4));

const_assert exp2(10) == 1024 && log2(0.125) == -3 && sqrt(6.25) == 2.5 && inverseSqrt(16) == 0.25;
const_assert pow(2, -2) == 0.25 && ldexp(3, 4) == 48 && u32(log2(f32(64u))) == 6;

const CLOSE = 1e-9;
const PI = 3.14159265359;
const_assert abs(exp(1) - 2.718281828459) < CLOSE && abs(log(10) - 2.302585092994) < CLOSE;
const_assert abs(sin(PI / 6) - 0.5) < CLOSE && abs(cos(PI / 3) - 0.5) < CLOSE && abs(tan(PI / 4) - 1) < CLOSE;
const_assert abs(asin(0.5) - PI / 6) < CLOSE && abs(acos(0.5) - PI / 3) < CLOSE && abs(atan(1) - PI / 4) < CLOSE;
const_assert abs(atan2(1, -1) - 3 * PI / 4) < CLOSE;
const_assert abs(sinh(log(2)) - 0.75) < CLOSE && abs(cosh(log(2)) - 1.25) < CLOSE && abs(tanh(log(2)) - 0.6) < CLOSE;

const_assert any(vec2(false, true)) && !all(vec2(false, true)) && all(true) && !any(vec3<bool>());
const_assert dot(vec3(1, 2, 3), vec3(4, -5, 6)) == 12 && length(vec2(3, 4)) == 5 && length(-2) == 2;
const_assert distance(vec2(1, 1), vec2(4, 5)) == 5 && all(normalize(vec2(0, -3)) == vec2(0, -1));
const_assert all(cross(vec3(1, 2, 3), vec3(4, 5, 6)) == vec3(-3, 6, -3));

const_assert countOneBits(0xf0fu) == 8 && countOneBits(-1) == 32;
const_assert countLeadingZeros(1u) == 31 && countTrailingZeros(48u) == 4 && countTrailingZeros(0u) == 32;
const_assert firstLeadingBit(48u) == 5 && firstLeadingBit(0u) == 0xffffffff;
const_assert firstLeadingBit(-1) == -1 && firstLeadingBit(-9) == 3;
const_assert firstTrailingBit(48u) == 4 && firstTrailingBit(0) == -1;
const_assert reverseBits(3u) == 0xc0000000 && reverseBits(1) == -2147483648;
const_assert extractBits(0xabcdu, 4, 8) == 0xbc && extractBits(0xabcdi, 4, 8) == -68 && extractBits(-1, 8, 0) == 0;
const_assert extractBits(0xffffffffu, 0, 32) == 0xffffffff && all(extractBits(vec2(0x12u, 0x34), 4, 4) == vec2(1, 3));
const_assert insertBits(0xabcdu, 0x123u, 4, 8) == 0xa23d && insertBits(0, 1, 31, 1) == -2147483648;

const_assert pack2x16float(vec2(1, -2)) == 0xc0003c00 && all(unpack2x16float(0xc0003c00) == vec2(1, -2));
const_assert pack4x8unorm(vec4(0, 0.5, 1, 2)) == 0xffff8000 && pack4x8snorm(vec4(-2, -0.5, 0.5, 1)) == 0x7f40c181;
const_assert all(unpack4x8unorm(0xff3300ff) == vec4(1, 0, 0.2, 1)) && all(unpack4x8snorm(0x7f008180) == vec4(-1, -1, 0, 1));
