// Row-major codes, lowest bits first: what the quantised formats without tiles have in common.

import package::formats::codes::{BITS, half_codes, raised_codes};

const WORD_CODES = 32u / BITS;
const BLOCK = 4u * WORD_CODES;
const ROW_MAJOR = true;

// One mask takes a code from each half of a word.
const PAIR_DISTANCE = WORD_CODES / 2u;

var<storage, read> weight_data: array<vec4u>;

fn raised_quad(words: vec4u, quad: u32) -> vec4f {
    let first = 4u * quad;
    return raised_codes(words[first / WORD_CODES], (vec4u(0u, 1u, 2u, 3u) + first % WORD_CODES) * BITS);
}

fn half_pair(words: vec4u, octet: u32, pair: u32, zero: f16) -> vec2<f16> {
    return half_codes(words[(4u * octet + pair) / PAIR_DISTANCE], pair % PAIR_DISTANCE, zero);
}
