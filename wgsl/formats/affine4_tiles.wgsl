// Affine 4-bit weights in AF4G64 tiles. The blocks of 64 rows lie side by side, and word c of a
// block holds inputs 4c + (0, 2, 16, 18) in its low half and their right neighbours in its high half.

import package::formats::codes::{half_codes, half_weights, raised_codes, raised_scaling, raised_weights};
import package::lib::numbers::unpack_bf16;

const BLOCK = 32u;
const ROW_MAJOR = false;
const PAIR_DISTANCE = 1u;
const SCALED = true;

var<storage, read> weight_data: array<vec4u>;
var<storage, read> weight_scales: array<u32>;

struct Block {
    words: vec4u,
    scale_and_bias: u32,
}

fn load(row: u32, block: u32, row_blocks: u32) -> Block {
    let column = row / 64u * row_blocks + block;
    return Block(weight_data[column * 64u + row % 64u], weight_scales[column / 2u * 64u + row % 64u]);
}

fn codes(block: Block, quad: u32) -> vec4f {
    return raised_codes(block.words[quad % 4u], vec4u(0u, 16u, 4u, 20u) + quad / 4u * 8u);
}

fn scaling(block: Block) -> vec2f {
    return raised_scaling(unpack_bf16(block.scale_and_bias));
}

fn weights(block: Block, quad: u32) -> vec4f {
    return raised_weights(codes(block, quad), unpack_bf16(block.scale_and_bias));
}

fn halves(block: Block, octet: u32, pair: u32) -> u32 {
    let words = select(block.words.xy, block.words.zw, octet % 2u == 1u) >> vec2u(octet / 2u * 8u);
    return half_weights(half_codes(words[pair / 2u], pair % 2u, 0.0), unpack_bf16(block.scale_and_bias));
}
