// Q4TiledP: a block of 32 weights is (code − 8) · 2^(low + rung · step).
// Each row has a low and a step in f16, and a stream of 5-bit rungs that starts on a byte.

import package::formats::codes::RAISE;
import package::formats::rows::{BLOCK, PAIR_DISTANCE, ROW_MAJOR, half_pair, raised_quad, weight_data};
import package::lib::numbers::ceil_div;

const SCALED = true;
const ZERO = 8.0;
const RUNG_BITS = 5u;

var<storage, read> weight_ladders: array<u32>;
var<storage, read> weight_scales: array<u32>;

struct Block {
    words: vec4u,
    scale: f32,
}

// The rung that starts at a bit of the plane. It lies in one word or in two.
fn load_rung(bit: u32) -> u32 {
    let low = weight_scales[bit / 32u] >> (bit % 32u);
    let high = (weight_scales[(bit + RUNG_BITS - 1u) / 32u] << 1u) << (31u - bit % 32u);
    return (low | high) % (1u << RUNG_BITS);
}

fn load(row: u32, block: u32, row_blocks: u32) -> Block {
    let rung = load_rung(row * 8u * ceil_div(row_blocks * RUNG_BITS, 8u) + block * RUNG_BITS);
    let ladder = unpack2x16float(weight_ladders[row]);
    return Block(weight_data[row * row_blocks + block], exp2(fma(f32(rung), ladder.y, ladder.x)));
}

fn codes(block: Block, quad: u32) -> vec4f {
    return raised_quad(block.words, quad);
}

fn scaling(block: Block) -> vec2f {
    return block.scale * vec2f(1.0, -(RAISE + ZERO));
}

fn weights(block: Block, quad: u32) -> vec4f {
    return (codes(block, quad) - (RAISE + ZERO)) * block.scale;
}

fn halves(block: Block, octet: u32, pair: u32) -> u32 {
    return bitcast<u32>(half_pair(block.words, octet, pair, ZERO) * f16(block.scale));
}
