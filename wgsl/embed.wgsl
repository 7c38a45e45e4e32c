// Copies each token's row out of one part of a weight matrix, a block a thread.

import package::formats::weights::{BLOCK, block_quad, load_block, row_blocks, scale_by_columns, scale_by_row, weight_rows};

override THREADS: u32;

var<storage, read> ids: array<u32>;
var<storage, read_write> out: array<vec4f>;

var<uniform> tokens: u32;
var<uniform> id_stride: u32;
var<uniform> first_row: u32;
var<uniform> all_rows: u32;
var<uniform> quads: u32;
var<uniform> out_stride: u32;
var<uniform> nan: f32;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let token = thread.x / row_blocks;
    if token >= tokens {
        return;
    }
    let id = ids[token * id_stride];
    // An id before this part wraps round to past its end.
    if id - first_row >= weight_rows && id < all_rows {
        return;
    }
    let row = min(id - first_row, weight_rows - 1u);
    let block = load_block(row, thread.x % row_blocks);
    let row_factor = scale_by_row(1.0, row);
    @unroll for (var i = 0u; i < BLOCK / 4u; i++) {
        let quad = thread.x % row_blocks * (BLOCK / 4u) + i;
        if quad < quads {
            let weights = scale_by_columns(block_quad(block, i) * row_factor, quad);
            out[token * out_stride + quad] = select(vec4f(nan), weights, id < all_rows);
        }
    }
}
