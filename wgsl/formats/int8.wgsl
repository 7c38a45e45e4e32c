// Q8Row and Q8_2f: signed bytes, with an f16 factor for each row, and in Q8_2f one for each column.

import package::formats::codes::RAISE;
import package::formats::rows::{BLOCK, PAIR_DISTANCE, ROW_MAJOR, half_pair, raised_quad, weight_data};
import package::lib::numbers::unpack_f16;

const SCALED = false;

// Flipping the signs makes the bytes unsigned codes.
const SIGNS = vec4u(0x80808080u);
const ZERO = 128.0;

var<storage, read> weight_scales: array<u32>;
var<storage, read> weight_columns: array<vec2u>;

alias Block = vec4u;

fn load(row: u32, block: u32, row_blocks: u32) -> Block {
    return weight_data[row * row_blocks + block];
}

fn codes(block: Block, quad: u32) -> vec4f {
    return raised_quad(block ^ SIGNS, quad) - (RAISE + ZERO);
}

fn halves(block: Block, octet: u32, pair: u32) -> u32 {
    return bitcast<u32>(half_pair(block ^ SIGNS, octet, pair, ZERO));
}

fn row_factor(row: u32) -> f32 {
    return unpack2x16float(weight_scales[row / 2u] >> (row % 2u * 16u)).x;
}

fn column_factors(quad: u32) -> vec4f {
    return unpack_f16(weight_columns[quad]);
}
