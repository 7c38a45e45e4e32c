// Matmul on matrix units whose layout is known. Weights are decoded from wide loads straight
// into the left operand and tokens fill the right one, so nothing passes through workgroup
// memory and subgroups never wait for each other.
//
// A dot product does not care about the order of its inputs. The lanes that share a row of an
// operand therefore take one whole block each, and feed it to the products OPERAND_COLUMNS at a time.

import package::formats::weights::{Block, block_octet, load_block, pin_decoding};
import package::lib::fragment::{
    FRAGMENT_K, FRAGMENT_M, FRAGMENT_N, Left, RESULT_LENGTH, Result, Right, SUBGROUP, THREADS, cell, elements_of, result_cells,
};
import package::matmul::input::tokens;
import package::matmul::output::store_y;
import package::matmul::table::{BLOCK_OCTETS, OCTET_STRIDE, STEP_BLOCKS, STEP_STRIDE, steps, table_start, token_tile};

// The right operand's layout is that of its transpose. Both give a lane the same columns.
override LEFT_LAYOUT: u32;
override RIGHT_LAYOUT: u32;

// A subgroup's share, in fragments, and the subgroups along the rows and along the inputs.
override ROW_FRAGMENTS: u32;
override TOKEN_FRAGMENTS: u32;
override ROW_SUBGROUPS: u32;
override SPLITS: u32;
override TOKENS_AHEAD: bool; // there are registers to load tokens early, as weights always are

const OPERAND_COLUMNS = FRAGMENT_K / STEP_BLOCKS;
const LEFT_LENGTH = FRAGMENT_M * FRAGMENT_K / SUBGROUP;
const RIGHT_LENGTH = FRAGMENT_N * FRAGMENT_K / SUBGROUP;
const LEFT_ROWS = LEFT_LENGTH / OPERAND_COLUMNS;
const RIGHT_ROWS = RIGHT_LENGTH / OPERAND_COLUMNS;
const LANE_ROWS = ROW_FRAGMENTS * LEFT_ROWS;
const LANE_TOKENS = TOKEN_FRAGMENTS * RIGHT_ROWS;
const FRAGMENTS = ROW_FRAGMENTS * TOKEN_FRAGMENTS;
const SPLIT_THREADS = THREADS / SPLITS;

// A driver that emulates matrices takes minutes to compile a long step as straight code.
const SHORT_STEP = 8u * BLOCK_OCTETS / OPERAND_COLUMNS <= 16u;

var<storage, read> table: array<vec4u>;
var<storage, read> token_scales: array<f32>;

var<workgroup> split_sums: array<f32, (THREADS - SPLIT_THREADS) * FRAGMENTS * RESULT_LENGTH>;

alias Blocks = array<Block, LANE_ROWS>;
alias Sums = array<Result, FRAGMENTS>;

// Numbers the lanes that share a row, by the first column that each holds.
fn block_of(first_column: u32) -> u32 {
    let own_columns = cell(LEFT_LAYOUT, OPERAND_COLUMNS - 1u).y;
    var block = 0u;
    @unroll for (var bit = FRAGMENT_K / 2u; bit > 0u; bit /= 2u) {
        if (own_columns & bit) == 0u {
            block = 2u * block + (first_column & bit) / bit;
        }
    }
    return block;
}

fn load_blocks(rows: array<u32, LANE_ROWS>, block: u32) -> Blocks {
    var blocks: Blocks;
    @unroll for (var r = 0u; r < LANE_ROWS; r++) {
        blocks[r] = load_block(rows[r], block);
    }
    return blocks;
}

fn half_at(octet: vec4u, i: u32) -> f16 {
    return bitcast<vec2<f16>>(octet[i / 2u])[i % 2u];
}

fn multiply_octets(sums: ptr<function, Sums>, weights: array<vec4u, LANE_ROWS>, x: array<vec4u, LANE_TOKENS>) {
    @unroll(SHORT_STEP) for (var first = 0u; first < 8u; first += OPERAND_COLUMNS) {
        var right: array<Right, TOKEN_FRAGMENTS>;
        @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
            @unroll for (var i = 0u; i < RIGHT_LENGTH; i++) {
                right[t][i] = half_at(x[t * RIGHT_ROWS + i / OPERAND_COLUMNS], first + i % OPERAND_COLUMNS);
            }
        }
        @unroll for (var r = 0u; r < ROW_FRAGMENTS; r++) {
            var left: Left;
            @unroll for (var i = 0u; i < LEFT_LENGTH; i++) {
                left[i] = half_at(weights[r * LEFT_ROWS + i / OPERAND_COLUMNS], first + i % OPERAND_COLUMNS);
            }
            @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
                const F = r * TOKEN_FRAGMENTS + t;
                (*sums)[F] = subgroupMatrixMultiplyAccumulate(left, right[t], (*sums)[F]);
            }
        }
    }
}

fn load_octets(starts: array<u32, LANE_TOKENS>, step: u32, octet: u32) -> array<vec4u, LANE_TOKENS> {
    let offset = select(step, min(step, steps - 1u), TOKENS_AHEAD) * STEP_STRIDE + octet * OCTET_STRIDE;
    var x: array<vec4u, LANE_TOKENS>;
    @unroll for (var t = 0u; t < LANE_TOKENS; t++) {
        x[t] = table[starts[t] + offset];
    }
    return x;
}

// The products of a subgroup's rows and tokens over every SPLITS-th step.
fn multiply(corner: vec2u, split: u32, lane: u32) -> Sums {
    let left_origin = cell(LEFT_LAYOUT, lane * LEFT_LENGTH);
    let right_origin = cell(RIGHT_LAYOUT, lane * RIGHT_LENGTH);
    let block = block_of(left_origin.y);
    var rows: array<u32, LANE_ROWS>;
    @unroll for (var r = 0u; r < LANE_ROWS; r++) {
        rows[r] = corner.x + r / LEFT_ROWS * FRAGMENT_M + left_origin.x + cell(LEFT_LAYOUT, r % LEFT_ROWS * OPERAND_COLUMNS).x;
    }
    pin_decoding(rows[0]);
    var starts: array<u32, LANE_TOKENS>;
    @unroll for (var t = 0u; t < LANE_TOKENS; t++) {
        let token = t / RIGHT_ROWS * FRAGMENT_N + right_origin.x + cell(RIGHT_LAYOUT, t % RIGHT_ROWS * OPERAND_COLUMNS).x;
        starts[t] = table_start(corner.y + token, block_of(right_origin.y));
    }

    var sums: Sums;
    var next_blocks = load_blocks(rows, split * STEP_BLOCKS + block);
    @if(TOKENS_AHEAD) var next_x = load_octets(starts, split, 0u);
    for (var step = split; step < steps; step += SPLITS) {
        let blocks = next_blocks;
        next_blocks = load_blocks(rows, (step + SPLITS) * STEP_BLOCKS + block);
        @unroll(SHORT_STEP) for (var octet = 0u; octet < BLOCK_OCTETS; octet++) {
            @if(TOKENS_AHEAD) let x = next_x;
            @else let x = load_octets(starts, step, octet);
            @if(TOKENS_AHEAD) next_x = load_octets(starts, step + (octet + 1u) / BLOCK_OCTETS * SPLITS, (octet + 1u) % BLOCK_OCTETS);
            var weights: array<vec4u, LANE_ROWS>;
            @unroll for (var r = 0u; r < LANE_ROWS; r++) {
                weights[r] = block_octet(blocks[r], octet);
            }
            multiply_octets(&sums, weights, x);
        }
    }
    return sums;
}

fn split_index(split: u32, thread: u32, element: u32) -> u32 {
    return ((split - 1u) * FRAGMENTS * RESULT_LENGTH + element) * SPLIT_THREADS + thread % SPLIT_THREADS;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let subgroup = thread / SUBGROUP;
    let split = thread / SPLIT_THREADS;
    let corner = vec2u(
        (group.y * ROW_SUBGROUPS + subgroup % ROW_SUBGROUPS) * ROW_FRAGMENTS * FRAGMENT_M,
        token_tile(group, groups) * TOKEN_FRAGMENTS * FRAGMENT_N,
    );
    if corner.y >= tokens {
        return;
    }
    let sums = multiply(corner, split, thread % SUBGROUP);

    @if(SPLITS > 1u) {
        if split > 0u {
            @unroll for (var f = 0u; f < FRAGMENTS; f++) {
                let elements = elements_of(sums[f], thread);
                @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
                    split_sums[split_index(split, thread, f * RESULT_LENGTH + i)] = elements[i];
                }
            }
        }
        workgroupBarrier();
        if split > 0u {
            return;
        }
    }

    let cells = result_cells(thread);
    @unroll for (var f = 0u; f < FRAGMENTS; f++) {
        let elements = elements_of(sums[f], thread);
        @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
            var sum = elements[i];
            @unroll for (var other = 1u; other < SPLITS; other++) {
                sum += split_sums[split_index(other, thread, f * RESULT_LENGTH + i)];
            }
            let at = corner + vec2u(f / TOKEN_FRAGMENTS * FRAGMENT_M, f % TOKEN_FRAGMENTS * FRAGMENT_N) + cells[i];
            store_y(at.y, at.x, sum * token_scales[at.y]);
        }
    }
}
