// Turns 4-bit codes into floats by placing them in a mantissa, which is several times faster than a conversion.

// 16 + the nibble that starts at each shift of word.
fn raised_nibbles(word: u32, shifts: vec4u) -> vec4f {
    let left = vec4u(word) << (max(shifts, vec4u(19u)) - shifts);
    let placed = left >> (max(shifts, vec4u(19u)) - 19u);
    return bitcast<vec4f>((placed & vec4u(0x00780000u)) | vec4u(0x41800000u));
}

// The (scale, bias) that give the same weights from raised nibbles.
fn raised_scaling(scaling: vec2f) -> vec2f {
    return vec2f(scaling.x, fma(-16.0, scaling.x, scaling.y));
}

fn raised_weights(raised: vec4f, scaling: vec2f) -> vec4f {
    return fma(raised - 16.0, vec4f(scaling.x), vec4f(scaling.y));
}

// Two weights as f16, from nibble 0 or 1 of both halves of word.
fn half_pair(word: u32, nibble: u32, scaling: vec2f) -> u32 {
    // In the mantissa of 1024 bit 0 counts 1, and in that of 64 bit 4 does.
    let base = select(0x64006400u, 0x54005400u, nibble == 1u);
    let raised = (word & (0x000f000fu << (4u * nibble))) | base;
    let pair = bitcast<vec2<f16>>(raised) - bitcast<vec2<f16>>(base);
    return bitcast<u32>(fma(pair, vec2<f16>(scaling.xx), vec2<f16>(scaling.yy)));
}
