// A weight matrix in any format, read a block at a time: BLOCK neighbouring weights of a row,
// as many as one wide load brings. Rows are padded to a multiple of 32 weights.
//
// A block gives scale · code + bias, or its codes if the format is not SCALED. A format may also have a
// factor for each row and for each column, which blocks leave out: a matmul applies them to its output and its input.

@if(FORMAT == AFFINE4_TILES) import package::formats::affine4_tiles as format;
@elif(FORMAT == AFFINE) import package::formats::affine as format;
@elif(FORMAT == LADDER) import package::formats::ladder as format;
@elif(FORMAT == INT8 || FORMAT == INT8_COLUMNS) import package::formats::int8 as format;
@else import package::formats::dense as format;

override FORMAT: u32;
const AFFINE = 1u;
const AFFINE4_TILES = 2u;
const LADDER = 3u;
const INT8 = 4u;
const INT8_COLUMNS = 5u;

var<uniform> weight_rows: u32;
var<uniform> row_blocks: u32;

alias Block = format::Block;
const BLOCK = format::BLOCK;

// Makes a thread's decoding quicker, and changes no result. The row is any that differs among threads.
fn pin_decoding(row: u32) {
    package::formats::codes::pin = row;
}

// A place past the edge gives the nearest block inside.
fn load_block(row: u32, block: u32) -> Block {
    return format::load(min(row, weight_rows - 1u), min(block, row_blocks - 1u), row_blocks);
}

// Codes 4·quad to 4·quad + 3.
fn block_codes(block: Block, quad: u32) -> vec4f {
    return format::codes(block, quad);
}

// (scale, bias).
fn block_scaling(block: Block) -> vec2f {
    return format::scaling(block);
}

const SCALED = format::SCALED;

// Weights 4·quad to 4·quad + 3.
fn block_quad(block: Block, quad: u32) -> vec4f {
    @if(SCALED) return format::weights(block, quad);
    @else return format::codes(block, quad);
}

// Weights 8·octet to 8·octet + 7, as pairs of f16. The two of a pair are PAIR_DISTANCE apart,
// whichever is cheapest to decode: with 2 the order is 0 2, 1 3, 4 6, 5 7.
fn block_octet(block: Block, octet: u32) -> vec4u {
    var pairs: vec4u;
    @unroll for (var pair = 0u; pair < 4u; pair++) {
        pairs[pair] = format::halves(block, octet, pair);
    }
    return pairs;
}

const PAIR_DISTANCE = format::PAIR_DISTANCE;

fn scale_by_row(value: f32, row: u32) -> f32 {
    @if(FORMAT == INT8 || FORMAT == INT8_COLUMNS) return value * format::row_factor(row);
    @else return value;
}

// Applies the factors of columns 4·quad to 4·quad + 3.
fn scale_by_columns(values: vec4f, quad: u32) -> vec4f {
    @if(FORMAT == INT8_COLUMNS) return values * format::column_factors(quad);
    @else return values;
}

// Deals out a tile of rows × blocks so that neighbouring units lie side by side in memory. Returns (row, block).
fn deal_block(unit: u32, rows: u32, blocks: u32) -> vec2u {
    @if(format::ROW_MAJOR) return vec2u(unit / blocks, unit % blocks);
    @else return vec2u(unit % rows, unit / rows);
}
