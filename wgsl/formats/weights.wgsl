// A weight matrix in any format, read a block at a time: BLOCK neighbouring weights of a row,
// as many as one wide load brings. Rows are padded to a multiple of 64 weights.
//
// A weight is scale · code + bias. A format without scales has the weights as its codes.

@if(FORMAT == AFFINE4_TILES) import package::formats::affine4_tiles as format;
@elif(FORMAT == AFFINE4) import package::formats::affine4 as format;
@else import package::formats::dense as format;

override FORMAT: u32;
const AFFINE4 = 1u;
const AFFINE4_TILES = 2u;

var<uniform> weight_rows: u32;
var<uniform> row_blocks: u32;

alias Block = format::Block;
const BLOCK = format::BLOCK;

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

// Weights 8·octet to 8·octet + 7, as pairs of f16.
fn block_octet(block: Block, octet: u32) -> vec4u {
    return format::halves(block, octet);
}

// Deals out a tile of rows × blocks so that neighbouring units lie side by side in memory. Returns (row, block).
fn deal_block(unit: u32, rows: u32, blocks: u32) -> vec2u {
    @if(format::ROW_MAJOR) return vec2u(unit / blocks, unit % blocks);
    @else return vec2u(unit % rows, unit / rows);
}
