// Affine weights as MLX stores them: codes of 4 or 8 bits, and a scale and a bias for each group.

import package::formats::codes::{half_weights, raised_scaling, raised_weights};
import package::formats::dense::{F16, F32, FLOAT};
import package::formats::rows::{BLOCK, PAIR_DISTANCE, ROW_MAJOR, half_pair, raised_quad, weight_data};
import package::lib::numbers::unpack_bf16;

const SCALED = true;

var<storage, read> weight_scales: array<u32>;
var<storage, read> weight_biases: array<u32>;
var<uniform> group_shift: u32; // a group is 2^group_shift blocks

struct Block {
    words: vec4u,
    scaling: vec2f,
}

fn load(row: u32, block: u32, row_blocks: u32) -> Block {
    let at = row * row_blocks + block;
    let group = at >> group_shift;
    @if(FLOAT == F32) {
        return Block(weight_data[at], bitcast<vec2f>(vec2u(weight_scales[group], weight_biases[group])));
    } @else {
        let shift = group % 2u * 16u;
        let pair = ((weight_scales[group / 2u] >> shift) & 0xffffu) | ((weight_biases[group / 2u] >> shift) << 16u);
        @if(FLOAT == F16) return Block(weight_data[at], unpack2x16float(pair));
        @else return Block(weight_data[at], unpack_bf16(pair));
    }
}

fn codes(block: Block, quad: u32) -> vec4f {
    return raised_quad(block.words, quad);
}

fn scaling(block: Block) -> vec2f {
    return raised_scaling(block.scaling);
}

fn weights(block: Block, quad: u32) -> vec4f {
    return raised_weights(codes(block, quad), block.scaling);
}

fn halves(block: Block, octet: u32, pair: u32) -> u32 {
    return half_weights(half_pair(block.words, octet, pair, 0.0), block.scaling);
}
