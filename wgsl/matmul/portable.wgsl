// Matmul for many tokens, in f32, on any device. A workgroup decodes a tile of each side into
// workgroup memory, and each thread multiplies SPAN tokens by SPAN rows while the next loads are in flight.

import package::formats::weights::{BLOCK, Block, block_quad, deal_block, load_block, row_blocks};
import package::lib::numbers::dot_add;
import package::matmul::input::load_x;
import package::matmul::output::store_y;

override TILE: u32; // tokens, and rows
override SPAN: u32;

const SIDE = TILE / SPAN;
const THREADS = SIDE * SIDE;
const LARGE = SPAN > 4u; // only a large product repays compiling a whole step as straight code
const STEP_QUADS = 8u;
const STEP_BLOCKS = 4u * STEP_QUADS / BLOCK;
const TILE_BLOCKS = TILE * STEP_BLOCKS;
const X_LOADS = TILE * STEP_QUADS / THREADS;
const WEIGHT_LOADS = (TILE_BLOCKS + THREADS - 1u) / THREADS;

var<workgroup> x_tile: array<vec4f, STEP_QUADS * TILE>;
var<workgroup> weight_tile: array<vec4f, STEP_QUADS * TILE>;

// Neighbours in either direction fall in different memory banks.
fn x_index(token: u32, quad: u32) -> u32 {
    return quad * TILE + (token ^ quad);
}

// One thread stores all the quads of a block, so they can share a bank, and the register that holds their address.
fn weight_index(row: u32, quad: u32) -> u32 {
    return quad * TILE + (row ^ (quad - quad % (BLOCK / 4u)));
}

struct Loads {
    x: array<vec4f, X_LOADS>,
    weights: array<Block, WEIGHT_LOADS>,
}

fn fetch(first_token: u32, first_row: u32, step: u32, thread: u32) -> Loads {
    var loads: Loads;
    @unroll for (var i = 0u; i < X_LOADS; i++) {
        let unit = thread + i * THREADS;
        loads.x[i] = load_x(first_token + unit / STEP_QUADS, step * STEP_QUADS + unit % STEP_QUADS);
    }
    @unroll for (var i = 0u; i < WEIGHT_LOADS; i++) {
        let at = deal_block((thread + i * THREADS) % TILE_BLOCKS, TILE, STEP_BLOCKS);
        loads.weights[i] = load_block(first_row + at.x, step * STEP_BLOCKS + at.y);
    }
    return loads;
}

fn stage(loads: Loads, thread: u32) {
    @unroll for (var i = 0u; i < X_LOADS; i++) {
        let unit = thread + i * THREADS;
        x_tile[x_index(unit / STEP_QUADS, unit % STEP_QUADS)] = loads.x[i];
    }
    @unroll for (var i = 0u; i < WEIGHT_LOADS; i++) {
        let unit = thread + i * THREADS;
        let at = deal_block(unit, TILE, STEP_BLOCKS);
        if unit < TILE_BLOCKS {
            @unroll for (var quad = 0u; quad < BLOCK / 4u; quad++) {
                weight_tile[weight_index(at.x, at.y * (BLOCK / 4u) + quad)] = block_quad(loads.weights[i], quad);
            }
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let first_token = group.x * TILE;
    let first_row = group.y * TILE;
    // Sixteen neighbours take two tokens and eight rows, which needs the fewest passes over workgroup memory.
    let token = (thread % 2u + thread / 16u * 2u) % SIDE;
    let row = (thread / 2u % 8u + thread / (8u * SIDE) * 8u) % SIDE;

    var sums: array<array<f32, SPAN>, SPAN>;
    let steps = row_blocks / STEP_BLOCKS;
    var loads = fetch(first_token, first_row, 0u, thread);
    for (var step = 0u; step < steps; step++) {
        stage(loads, thread);
        workgroupBarrier();
        loads = fetch(first_token, first_row, min(step + 1u, steps - 1u), thread);
        @unroll(LARGE) for (var quad = 0u; quad < STEP_QUADS; quad++) {
            var weights: array<vec4f, SPAN>;
            @unroll for (var r = 0u; r < SPAN; r++) {
                weights[r] = weight_tile[weight_index(row, quad) + r * SIDE];
            }
            @unroll for (var t = 0u; t < SPAN; t++) {
                let x = x_tile[x_index(token, quad) + t * SIDE];
                @unroll for (var r = 0u; r < SPAN; r++) {
                    sums[t][r] = dot_add(x, weights[r], sums[t][r]);
                }
            }
        }
        workgroupBarrier();
    }

    @unroll for (var i = 0u; i < SPAN * SPAN; i++) {
        store_y(first_token + token + i / SPAN * SIDE, first_row + row + i % SPAN * SIDE, sums[i / SPAN][i % SPAN]);
    }
}

const_assert SIDE % STEP_QUADS == 0u && X_LOADS * THREADS == TILE * STEP_QUADS;
