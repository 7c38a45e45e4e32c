// Turns unsigned codes of 4 or 8 bits into floats by placing them in a mantissa, which is several times faster than a conversion.

override BITS: u32;

const MAX_CODE = (1u << BITS) - 1u;
const RAISE = f32(1u << BITS);

// Masking a code and giving it an exponent is one instruction if at most one of the two is a constant, but
// NVIDIA's compiler makes it two rather than spend a register. So the exponent is hidden behind a thread's own number.
var<private> pin: u32;

fn pinned(exponent: u32) -> u32 {
    return max(exponent, pin);
}

// RAISE + the code that starts at each shift of word.
fn raised_codes(word: u32, shifts: vec4u) -> vec4f {
    const PLACE = 23u - BITS;
    let left = vec4u(word) << (max(shifts, vec4u(PLACE)) - shifts);
    let placed = left >> (max(shifts, vec4u(PLACE)) - PLACE);
    return bitcast<vec4f>((placed & vec4u(MAX_CODE << PLACE)) | vec4u(pinned((127u + BITS) << 23u)));
}

// The (scale, bias) that give the same weights from raised codes.
fn raised_scaling(scaling: vec2f) -> vec2f {
    return vec2f(scaling.x, fma(-RAISE, scaling.x, scaling.y));
}

fn raised_weights(raised: vec4f, scaling: vec2f) -> vec4f {
    return fma(raised - RAISE, vec4f(scaling.x), vec4f(scaling.y));
}

// The codes at one index in both halves of word, less the code that stands for zero.
fn half_codes(word: u32, index: u32, zero: f16) -> vec2<f16> {
    // In the mantissa of 1024 bit 0 counts 1, and in that of 64 bit 4 does.
    let shift = index * BITS % 8u;
    let base = select(0x64006400u, 0x54005400u, shift == 4u);
    let raised = ((word >> (index * BITS - shift)) & ((MAX_CODE * 0x00010001u) << shift)) | pinned(base);
    return bitcast<vec2<f16>>(raised) - (bitcast<vec2<f16>>(base) + zero);
}

// The weights of half_codes.
fn half_weights(codes: vec2<f16>, scaling: vec2f) -> u32 {
    return bitcast<u32>(fma(codes, vec2<f16>(scaling.xx), vec2<f16>(scaling.yy)));
}
