// Matmul on matrix units of any layout. Both sides pass through workgroup memory, 64 inputs
// at a time, and the next step's loads are in flight during the products.

import package::formats::weights::{BLOCK, Block, block_octet, deal_block, load_block};
import package::lib::fragment::{
    FRAGMENT_K, FRAGMENT_M, FRAGMENT_N, Left, RESULT_LENGTH, Result, Right, SUBGROUP, THREADS, elements_of, result_cells,
};
import package::matmul::input::tokens;
import package::matmul::output::store_y;
import package::matmul::table::{STEP_STRIDE, steps, table_start, token_tile};

// A subgroup's share, in fragments, and the subgroups along each side of the tile.
override TOKEN_FRAGMENTS: u32;
override ROW_FRAGMENTS: u32;
override TOKEN_SUBGROUPS: u32;
override ROW_SUBGROUPS: u32;

const TILE_TOKENS = TOKEN_SUBGROUPS * TOKEN_FRAGMENTS * FRAGMENT_M;
const TILE_ROWS = ROW_SUBGROUPS * ROW_FRAGMENTS * FRAGMENT_N;
const STEP_OCTETS = 8u;
const WEIGHT_BLOCKS = 8u * STEP_OCTETS / BLOCK;
const X_LOADS = (TILE_TOKENS * STEP_OCTETS + THREADS - 1u) / THREADS;
const WEIGHT_LOADS = (TILE_ROWS * WEIGHT_BLOCKS + THREADS - 1u) / THREADS;

var<storage, read> table: array<vec4u>;
var<storage, read> token_scales: array<f32>;

// One octet of padding keeps a fragment's rows in different memory banks.
const STRIDE = STEP_OCTETS + 1u;
var<workgroup> x_tile: array<vec4u, TILE_TOKENS * STRIDE>;
var<workgroup> weight_tile: array<vec4u, TILE_ROWS * STRIDE>;

struct Loads {
    x: array<vec4u, X_LOADS>,
    weights: array<Block, WEIGHT_LOADS>,
}

// The (token, octet) and the (row, block) of a thread's i-th load. Spare threads repeat another's.
fn x_share(thread: u32, i: u32) -> vec2u {
    let unit = (thread + i * THREADS) % (TILE_TOKENS * STEP_OCTETS);
    return vec2u(unit / STEP_OCTETS, unit % STEP_OCTETS);
}

fn weight_share(thread: u32, i: u32) -> vec2u {
    return deal_block((thread + i * THREADS) % (TILE_ROWS * WEIGHT_BLOCKS), TILE_ROWS, WEIGHT_BLOCKS);
}

fn fetch(first_token: u32, first_row: u32, step: u32, thread: u32) -> Loads {
    var loads: Loads;
    @unroll for (var i = 0u; i < X_LOADS; i++) {
        let at = x_share(thread, i);
        loads.x[i] = table[table_start(first_token + at.x, at.y) + step * STEP_STRIDE];
    }
    @unroll for (var i = 0u; i < WEIGHT_LOADS; i++) {
        let at = weight_share(thread, i);
        loads.weights[i] = load_block(first_row + at.x, step * WEIGHT_BLOCKS + at.y);
    }
    return loads;
}

fn stage(loads: Loads, thread: u32) {
    @unroll for (var i = 0u; i < X_LOADS; i++) {
        let at = x_share(thread, i);
        if (i + 1u) * THREADS <= TILE_TOKENS * STEP_OCTETS || thread + i * THREADS < TILE_TOKENS * STEP_OCTETS {
            x_tile[at.x * STRIDE + at.y] = loads.x[i];
        }
    }
    @unroll for (var i = 0u; i < WEIGHT_LOADS; i++) {
        let at = weight_share(thread, i);
        if (i + 1u) * THREADS <= TILE_ROWS * WEIGHT_BLOCKS || thread + i * THREADS < TILE_ROWS * WEIGHT_BLOCKS {
            @unroll for (var octet = 0u; octet < BLOCK / 8u; octet++) {
                weight_tile[at.x * STRIDE + at.y * (BLOCK / 8u) + octet] = block_octet(loads.weights[i], octet);
            }
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let first_token = token_tile(group, groups) * TILE_TOKENS;
    if first_token >= tokens {
        return;
    }
    let first_row = group.y * TILE_ROWS;
    let subgroup = thread / SUBGROUP;
    let token = subgroup % TOKEN_SUBGROUPS * TOKEN_FRAGMENTS * FRAGMENT_M;
    let row = subgroup / TOKEN_SUBGROUPS * ROW_FRAGMENTS * FRAGMENT_N;

    var sums: array<array<Result, ROW_FRAGMENTS>, TOKEN_FRAGMENTS>;
    var loads = fetch(first_token, first_row, 0u, thread);
    for (var step = 0u; step < steps; step++) {
        stage(loads, thread);
        workgroupBarrier();
        loads = fetch(first_token, first_row, min(step + 1u, steps - 1u), thread);
        @unroll for (var octet = 0u; octet < STEP_OCTETS; octet += FRAGMENT_K / 8u) {
            var x: array<Left, TOKEN_FRAGMENTS>;
            @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
                x[t] = subgroupMatrixLoad<Left>(&x_tile, (token + t * FRAGMENT_M) * STRIDE + octet, false, STRIDE);
            }
            @unroll for (var r = 0u; r < ROW_FRAGMENTS; r++) {
                let weights = subgroupMatrixLoad<Right>(&weight_tile, (row + r * FRAGMENT_N) * STRIDE + octet, true, STRIDE);
                @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
                    sums[t][r] = subgroupMatrixMultiplyAccumulate(x[t], weights, sums[t][r]);
                }
            }
        }
        workgroupBarrier();
    }

    let cells = result_cells(thread);
    @unroll for (var t = 0u; t < TOKEN_FRAGMENTS; t++) {
        @unroll for (var r = 0u; r < ROW_FRAGMENTS; r++) {
            let corner = vec2u(first_token + token + t * FRAGMENT_M, first_row + row + r * FRAGMENT_N);
            let elements = elements_of(sums[t][r], thread);
            @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
                let at = corner + cells[i];
                store_y(at.x, at.y, elements[i] * token_scales[at.x]);
            }
        }
    }
}
