// The functions that a kernel calls once its f16 is emulated.

// The f16 nearest to x, ties to even, in the low half of a word. Integers do
// the work because pack2x16float may truncate, saturate or flush.
fn f16_bits(x: f32) -> u32 {
    let bits = bitcast<u32>(x);
    let magnitude = bits & 0x7fffffffu;

    // 2^-25 rounds to zero and 2^16 to infinity, as does everything beyond them.
    let bounded = clamp(magnitude, 0x33000000u, 0x47800000u);

    // Below 2^-14, whose exponent is 113, each halving drops one more bit.
    let exponent = min(bounded >> 23u, 113u);
    let dropped = 126u - exponent;
    let exact = bounded - ((exponent - 1u) << 23u);

    let under_half = (1u << (dropped - 1u)) - 1u;
    let odd = (exact >> dropped) & 1u;
    let rounded = (exact + under_half + odd) >> dropped;

    let is_nan = magnitude > 0x7f800000u;
    return select(rounded, 0x7e00u, is_nan) | ((bits >> 16u) & 0x8000u);
}

fn f16_round(x: f32) -> f32 {
    return unpack2x16float(f16_bits(x)).x;
}

fn f16_round3(v: vec3f) -> vec3f {
    return vec3f(f16_round(v.x), f16_round(v.y), f16_round(v.z));
}

fn f16_pack2(v: vec2f) -> u32 {
    return f16_bits(v.x) | (f16_bits(v.y) << 16u);
}

fn f16_pack4(v: vec4f) -> vec2u {
    return vec2u(f16_pack2(v.xy), f16_pack2(v.zw));
}

fn f16_unpack4(words: vec2u) -> vec4f {
    return vec4f(unpack2x16float(words.x), unpack2x16float(words.y));
}

// As unpack2x16float, for a word whose value the driver may be able to foresee:
// Mesa 22 folds the high half of a constant to zero.
fn f16_widen2(word: u32) -> vec2f {
    return vec2f(unpack2x16float(word).x, unpack2x16float(word >> 16u).x);
}

fn f16_widen4(words: vec2u) -> vec4f {
    return vec4f(f16_widen2(words.x), f16_widen2(words.y));
}

// The word with x in place of the given component of the vector that it is part of.
fn f16_insert(word: u32, component: u32, x: f32) -> u32 {
    let shift = (component & 1u) * 16u;
    return (word & ~(0xffffu << shift)) | (f16_bits(x) << shift);
}

// The compiler keeps only what an entry point reaches.
@compute @workgroup_size(1)
fn main() {
    var v = vec4f();
    v = f16_unpack4(f16_pack4(v)) + f16_widen4(vec2u());
    v.x = f16_round3(v.xyz).x + f32(f16_insert(0u, 0u, v.x));
}
