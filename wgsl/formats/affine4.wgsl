// Affine 4-bit weights as MLX stores them: row-major codes, and a scale and a bias for each 64.

import package::formats::dense::{F16, F32, FLOAT};
import package::formats::nibbles::{half_pair, raised_nibbles, raised_scaling, raised_weights};
import package::lib::numbers::unpack_bf16;

const BLOCK = 32u;
const ROW_MAJOR = true;
const SCALED = true;

var<storage, read> weight_data: array<vec4u>;
var<storage, read> weight_scales: array<u32>;
var<storage, read> weight_biases: array<u32>;

struct Block {
    words: vec4u,
    scaling: vec2f,
}

fn load(row: u32, block: u32, row_blocks: u32) -> Block {
    let at = row * row_blocks + block;
    let group = at / 2u;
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
    return raised_nibbles(block.words[quad / 2u], vec4u(0u, 4u, 8u, 12u) + quad % 2u * 16u);
}

fn scaling(block: Block) -> vec2f {
    return raised_scaling(block.scaling);
}

fn weights(block: Block, quad: u32) -> vec4f {
    return raised_weights(codes(block, quad), block.scaling);
}

fn halves(block: Block, octet: u32) -> vec4u {
    var pairs: vec4u;
    @unroll for (var i = 0u; i < 4u; i++) {
        let byte = (block.words[octet] >> (8u * i)) & 0xffu;
        pairs[i] = half_pair(byte | (byte << 12u), 0u, block.scaling);
    }
    return pairs;
}
