// Matmul for one token or a few, in f32. It is bound by reading the weights, so it goes along the
// inputs in short rounds, and each round's loads are in flight during the products of the one before.
//
// A workgroup is LANES × SLICES threads. A thread takes ROWS rows and every SLICES-th block of them.
// The inputs pass through workgroup memory, which is where one token's norm costs next to nothing.

import package::formats::weights::{
    BLOCK, Block, SCALED, block_codes, block_scaling, deal_block, load_block, pin_decoding, row_blocks, scale_by_columns, weight_rows,
};
import package::lib::numbers::{ceil_div, dot_add};
import package::matmul::fused::{NORMS, NORM_WEIGHTED, SWIGLU, norm_factor, norm_weight, store_fused};
import package::matmul::input::{load_unscaled_x, nearest_quad};

override LANES: u32;
override SLICES: u32;
override ROWS: u32;
override DEPTH: u32; // blocks of a row that a thread takes in one round
override TOKENS: u32;
override ROUNDS: u32; // if they are to be unrolled, or else 0

const THREADS = LANES * SLICES;
const HEIGHT = ROWS * LANES;
const OUTPUTS = select(HEIGHT, HEIGHT / 2u, SWIGLU); // of a token
const QUADS = BLOCK / 4u;
const ROUND_BLOCKS = DEPTH * SLICES;
const ROUND_QUADS = ROUND_BLOCKS * QUADS;
const X_LOADS = (ROUND_QUADS + THREADS - 1u) / THREADS;

// Loading a round before the last is staged costs registers. On an H100 that pays only with a norm's weights to wait for.
const FETCH_FIRST = NORM_WEIGHTED;

// Odd strides spread the slices over the memory banks.
const BLOCK_STRIDE = QUADS + 1u;
const SUM_STRIDE = SLICES + 1u;
var<workgroup> x_tile: array<vec4f, TOKENS * ROUND_BLOCKS * BLOCK_STRIDE>;
var<workgroup> slice_sums: array<f32, TOKENS * HEIGHT * SUM_STRIDE>;
var<workgroup> thread_squares: array<f32, THREADS>;

alias Sums = array<f32, ROWS>;

struct Loads {
    blocks: array<array<Block, ROWS>, DEPTH>,
    x: array<array<vec4f, TOKENS>, X_LOADS>,
    @if(NORM_WEIGHTED) factors: array<vec4f, X_LOADS>,
}

// With SWIGLU, the second half of a workgroup's lines holds the up projections of the first.
fn row_of(group: u32, line: u32) -> u32 {
    @if(SWIGLU) return group * OUTPUTS + line % OUTPUTS + line / OUTPUTS * (weight_rows / 2u);
    @else return group * OUTPUTS + line;
}

fn has_input(i: u32, thread: u32) -> bool {
    return ROUND_QUADS % THREADS == 0u || thread + i * THREADS < ROUND_QUADS;
}

fn fetch(group: vec3u, share: vec2u, round: u32, thread: u32) -> Loads {
    var loads: Loads;
    @unroll for (var d = 0u; d < DEPTH; d++) {
        @unroll for (var r = 0u; r < ROWS; r++) {
            loads.blocks[d][r] = load_block(row_of(group.x, r * LANES + share.x), round * ROUND_BLOCKS + d * SLICES + share.y);
        }
    }
    @unroll for (var i = 0u; i < X_LOADS; i++) {
        let quad = round * ROUND_QUADS + thread + i * THREADS;
        if has_input(i, thread) {
            @unroll for (var t = 0u; t < TOKENS; t++) {
                loads.x[i][t] = load_unscaled_x(group.y * TOKENS + t, quad);
            }
            @if(NORM_WEIGHTED) loads.factors[i] = norm_weight[nearest_quad(quad)];
        }
    }
    return loads;
}

// Returns the sum of the squares of this thread's inputs.
fn stage(loads: Loads, round: u32, thread: u32) -> f32 {
    var squares = 0.0;
    @unroll for (var i = 0u; i < X_LOADS; i++) {
        let quad = thread + i * THREADS;
        if has_input(i, thread) {
            @unroll for (var t = 0u; t < TOKENS; t++) {
                var x = loads.x[i][t];
                @if(NORMS) squares = dot_add(x, x, squares);
                @if(NORM_WEIGHTED) x *= loads.factors[i];
                x = scale_by_columns(x, nearest_quad(round * ROUND_QUADS + quad));
                x_tile[t * ROUND_BLOCKS * BLOCK_STRIDE + quad + quad / QUADS] = x;
            }
        }
    }
    return squares;
}

fn add_blocks(sums: Sums, blocks: array<Block, ROWS>, staged_block: u32) -> Sums {
    var products: Sums;
    var x_sum = vec4f();
    @unroll for (var quad = 0u; quad < QUADS; quad++) {
        let x = x_tile[staged_block * BLOCK_STRIDE + quad];
        @if(SCALED) x_sum = select(x_sum + x, x, quad == 0u);
        @unroll for (var r = 0u; r < ROWS; r++) {
            products[r] = dot_add(block_codes(blocks[r], quad), x, products[r]);
        }
    }
    @unroll for (var r = 0u; r < ROWS; r++) {
        @if(SCALED) let scaling = block_scaling(blocks[r]);
        @if(SCALED) products[r] = fma(scaling.x, products[r], fma(scaling.y, dot(x_sum, vec4f(1.0)), sums[r]));
        @else products[r] += sums[r];
    }
    return products;
}

// The sum of a line's slices.
fn total(line: u32) -> f32 {
    var sums = vec4f();
    @unroll(ROUNDS > 0u) for (var slice = 0u; slice < SLICES; slice += 4u) {
        let at = line * SUM_STRIDE + slice;
        sums += vec4f(slice_sums[at], slice_sums[at + 1u], slice_sums[at + 2u], slice_sums[at + 3u]);
    }
    return dot(sums, vec4f(1.0));
}

// Every thread must take part. It is a barrier too.
fn all_squares(squares: f32, thread: u32) -> f32 {
    const RUNS = min(THREADS, 16u);
    thread_squares[thread] = squares;
    workgroupBarrier();
    if thread < RUNS {
        var run = 0.0;
        @unroll for (var i = 0u; i < THREADS; i += RUNS) {
            run += thread_squares[i + thread];
        }
        thread_squares[thread] = run;
    }
    workgroupBarrier();
    var all = 0.0;
    @unroll for (var i = 0u; i < RUNS; i++) {
        all += thread_squares[i];
    }
    return all;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let share = deal_block(thread, LANES, SLICES); // (lane, slice)
    pin_decoding(row_of(group.x, share.x));
    @if(ROUNDS > 0u) const rounds = ROUNDS;
    @else let rounds = ceil_div(row_blocks, ROUND_BLOCKS);

    var sums: array<Sums, TOKENS>;
    var squares = 0.0;
    var next = fetch(group, share, 0u, thread);
    @unroll(ROUNDS > 0u) for (var round = 0u; round < rounds; round++) {
        let loads = next;
        let more = round + 1u < rounds;
        @if(FETCH_FIRST) if more {
            next = fetch(group, share, round + 1u, thread);
        }
        squares += stage(loads, round, thread);
        workgroupBarrier();
        @if(!FETCH_FIRST) if more {
            next = fetch(group, share, round + 1u, thread);
        }
        @unroll for (var d = 0u; d < DEPTH; d++) {
            @unroll for (var t = 0u; t < TOKENS; t++) {
                sums[t] = add_blocks(sums[t], loads.blocks[d], t * ROUND_BLOCKS + d * SLICES + share.y);
            }
        }
        if more {
            workgroupBarrier();
        }
    }

    @unroll for (var i = 0u; i < TOKENS * ROWS; i++) {
        slice_sums[(i * LANES + share.x) * SUM_STRIDE + share.y] = sums[i / ROWS][i % ROWS];
    }
    var factor = 1.0;
    @if(NORMS) factor = norm_factor(all_squares(squares, thread));
    @else workgroupBarrier();
    for (var output = thread; output < TOKENS * OUTPUTS; output += THREADS) {
        @if(SWIGLU) let totals = vec2f(total(output), total(output + OUTPUTS));
        @else let totals = vec2f(total(output));
        store_fused(group.y * TOKENS + output / OUTPUTS, group.x * OUTPUTS + output % OUTPUTS, factor * totals);
    }
}

const_assert SLICES % 4u == 0u && (TOKENS == 1u || !(NORMS || SWIGLU));
