// Small pieces of arithmetic that several kernels need.

const LARGEST_F16 = 65504.0;

fn ceil_div(a: u32, b: u32) -> u32 {
    return (a + b - 1u) / b;
}

fn largest(v: vec4f) -> f32 {
    return max(max(v.x, v.y), max(v.z, v.w));
}

// sum + a·b, as one chain of multiply-adds.
fn dot_add(a: vec4f, b: vec4f, sum: f32) -> f32 {
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}

fn unpack_f16(words: vec2u) -> vec4f {
    return vec4f(unpack2x16float(words.x), unpack2x16float(words.y));
}

fn unpack_bf16(word: u32) -> vec2f {
    return bitcast<vec2f>(vec2u(word << 16u, word & 0xffff0000u));
}

// 2^exponent, exactly, for exponents from -126 to 127.
fn power_of_two(exponent: i32) -> f32 {
    return bitcast<f32>(u32(exponent + 127) << 23u);
}

// The e for which magnitude / 2^e lies in [1, 2).
fn exponent_of(magnitude: f32) -> i32 {
    return i32(bitcast<u32>(magnitude) >> 23u) - 127;
}

// The e for which magnitude / 2^e lies in [2^14, 2^15), the top of f16's range.
fn f16_excess(magnitude: f32) -> i32 {
    return clamp(exponent_of(magnitude) - 14, -126, 126);
}

// The argument of exp is never positive, so fast math cannot overflow it.
fn sigmoid(x: vec4f) -> vec4f {
    let e = exp(-abs(x));
    return select(e, vec4f(1.0), x >= vec4f(0.0)) / (1.0 + e);
}

// 1/√(mean + epsilon) for sums of count squares. One that has overflowed gives NaN, and not a silent zero.
fn inverse_rms(squares: vec4f, count: u32, epsilon: f32) -> vec4f {
    let spoiled = select(vec4u(), vec4u(0x7fc00000u), bitcast<vec4u>(squares) == vec4u(0x7f800000u));
    return bitcast<vec4f>(bitcast<vec4u>(inverseSqrt(squares / f32(count) + epsilon)) | spoiled);
}
