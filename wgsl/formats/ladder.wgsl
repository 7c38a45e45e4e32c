// Q4TiledP: a block of 32 weights is (code − 8) · 2^(low + rung · step).
// Each row has a low and a step in f16, and whole words of rungs, which the upload has widened to a byte each.

import package::formats::codes::RAISE;
import package::formats::rows::{BLOCK, PAIR_DISTANCE, ROW_MAJOR, half_pair, raised_quad, weight_data};
import package::lib::numbers::ceil_div;

const SCALED = true;
const ZERO = 8.0;

var<storage, read> weight_ladders: array<u32>;
var<storage, read> weight_scales: array<u32>;

// As it was loaded, so that nothing waits for memory before the block is used.
struct Block {
    words: vec4u,
    ladder: u32,
    rungs: u32,
    rung_shift: u32,
}

fn load(row: u32, block: u32, row_blocks: u32) -> Block {
    let rungs = weight_scales[row * ceil_div(row_blocks, 4u) + block / 4u];
    return Block(weight_data[row * row_blocks + block], weight_ladders[row], rungs, block % 4u * 8u);
}

fn scale(block: Block) -> f32 {
    let ladder = unpack2x16float(block.ladder);
    return exp2(fma(f32((block.rungs >> block.rung_shift) & 0xffu), ladder.y, ladder.x));
}

fn codes(block: Block, quad: u32) -> vec4f {
    return raised_quad(block.words, quad);
}

fn scaling(block: Block) -> vec2f {
    return scale(block) * vec2f(1.0, -(RAISE + ZERO));
}

fn weights(block: Block, quad: u32) -> vec4f {
    return (codes(block, quad) - (RAISE + ZERO)) * scale(block);
}

fn halves(block: Block, octet: u32, pair: u32) -> u32 {
    return bitcast<u32>(half_pair(block.words, octet, pair, ZERO) * f16(scale(block)));
}
