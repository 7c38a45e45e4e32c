// Matmul for one token or a few, in f32. It is bound by reading the weights, so each thread
// starts all the loads of a round before it uses the first.
//
// A workgroup is LANES × SLICES threads. A thread takes ROWS rows and every SLICES-th block of them.

import package::formats::weights::{BLOCK, Block, SCALED, block_codes, block_scaling, deal_block, load_block, row_blocks};
import package::lib::numbers::dot_add;
import package::matmul::input::load_x;
import package::matmul::output::store_y;

override LANES: u32;
override SLICES: u32;
override ROWS: u32;
override DEPTH: u32; // blocks of a row in one round
override TOKENS: u32;

const THREADS = LANES * SLICES;
const OUTPUTS = TOKENS * ROWS * LANES;

// The odd stride spreads a row's slices over the memory banks.
const STRIDE = SLICES + 1u;
var<workgroup> slice_sums: array<f32, OUTPUTS * STRIDE>;

alias Sums = array<f32, ROWS>;

fn add_blocks(sums: Sums, blocks: array<Block, ROWS>, token: u32, block: u32) -> Sums {
    var products: Sums;
    var x_sum = vec4f();
    @unroll for (var quad = 0u; quad < BLOCK / 4u; quad++) {
        let x = load_x(token, block * (BLOCK / 4u) + quad);
        @if(SCALED) x_sum += x;
        @unroll for (var r = 0u; r < ROWS; r++) {
            products[r] = dot_add(block_codes(blocks[r], quad), x, products[r]);
        }
    }
    @unroll for (var r = 0u; r < ROWS; r++) {
        @if(SCALED) products[r] = dot(block_scaling(blocks[r]), vec2f(products[r], dot(x_sum, vec4f(1.0))));
        products[r] += sums[r];
    }
    return products;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let first_row = group.x * ROWS * LANES;
    let first_token = group.y * TOKENS;
    // A block of codes meets more bytes of x than it has itself, so there neighbours take the same inputs.
    @if(BLOCK > 8u) let share = vec2u(thread % LANES, thread / LANES);
    @else let share = deal_block(thread, LANES, SLICES);
    let lane = share.x;
    let slice = share.y;

    var sums: array<Sums, TOKENS>;
    for (var first = slice; first < row_blocks; first += DEPTH * SLICES) {
        var blocks: array<array<Block, ROWS>, DEPTH>;
        @unroll for (var d = 0u; d < DEPTH; d++) {
            @unroll for (var r = 0u; r < ROWS; r++) {
                blocks[d][r] = load_block(first_row + r * LANES + lane, first + d * SLICES);
            }
        }
        @unroll for (var d = 0u; d < DEPTH; d++) {
            @unroll for (var t = 0u; t < TOKENS; t++) {
                sums[t] = add_blocks(sums[t], blocks[d], first_token + t, first + d * SLICES);
            }
        }
    }

    @unroll for (var i = 0u; i < TOKENS * ROWS; i++) {
        slice_sums[(i * LANES + lane) * STRIDE + slice] = sums[i / ROWS][i % ROWS];
    }
    workgroupBarrier();
    for (var output = thread; output < OUTPUTS; output += THREADS) {
        var sum = 0.0;
        for (var s = 0u; s < SLICES; s++) {
            sum += slice_sums[output * STRIDE + s];
        }
        store_y(first_token + output / (ROWS * LANES), first_row + output % (ROWS * LANES), sum);
    }
}
