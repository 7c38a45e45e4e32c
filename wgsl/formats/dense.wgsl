// Row-major weights in f32, f16 or bf16.

import package::lib::numbers::{unpack_bf16, unpack_f16};

override FLOAT: u32;
const F32 = 0u;
const F16 = 1u;

const BLOCK = 8u;
const ROW_MAJOR = true;
const PAIR_DISTANCE = 1u;
const SCALED = false;

var<storage, read> weight_data: array<vec4u>;

@if(FLOAT == F32) alias Block = array<vec4u, 2>;
@else alias Block = vec4u;

fn load(row: u32, block: u32, row_blocks: u32) -> Block {
    let at = row * row_blocks + block;
    @if(FLOAT == F32) return Block(weight_data[2u * at], weight_data[2u * at + 1u]);
    @else return weight_data[at];
}

fn codes(block: Block, quad: u32) -> vec4f {
    @if(FLOAT == F32) {
        return bitcast<vec4f>(select(block[0], block[1], quad == 1u));
    } @else {
        let words = select(block.xy, block.zw, quad == 1u);
        @if(FLOAT == F16) return unpack_f16(words);
        @else return vec4f(unpack_bf16(words.x), unpack_bf16(words.y));
    }
}

fn halves(block: Block, octet: u32, pair: u32) -> u32 {
    @if(FLOAT == F16) return block[pair];
    @else return bitcast<u32>(vec2<f16>(unpack_bf16(block[pair])));
}
