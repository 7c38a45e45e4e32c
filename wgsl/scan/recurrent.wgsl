// Walks a segment token by token, in f32. A thread keeps four rows of THREAD_PAIRS pairs of the state in registers.
//
// Without matrix units this is the cheapest way: it has none of the products within a chunk.

import package::scan::inputs::{RANK, heads, key, mix_x_at, query, x_at};
import package::scan::window::{
    TILE_PAIRS, TILE_ROWS, segments, share_index, state_index, tile_corner, token_index, turn_at, weights,
};

override OUTPUTS: bool;
override THREAD_PAIRS: u32;

const QUADS = TILE_ROWS / 4u;
const PARTS = TILE_PAIRS / THREAD_PAIRS; // threads that share a row
const THREADS = QUADS * PARTS;

var<storage, read_write> states: array<vec4f>;
var<storage, read_write> decays: array<f32>;
var<storage, read_write> shares: array<vec4f>;

// A pair of the key, and then of the query.
@if(OUTPUTS) alias Pair = vec4f;
@else alias Pair = vec2f;

var<workgroup> pairs: array<Pair, RANK * TILE_PAIRS>;
var<workgroup> partial_sums: array<vec4f, RANK * THREADS>;

alias Ranks = array<vec4f, RANK>;
alias State = array<array<vec4f, 2>, THREAD_PAIRS>;

fn thread_pair(i: u32, thread: u32) -> u32 {
    return i * PARTS + thread / QUADS;
}

fn thread_cell(corner: vec2u, i: u32, side: u32, thread: u32) -> vec2u {
    return corner + vec2u(thread % QUADS * 4u, 2u * thread_pair(i, thread) + side);
}

fn stage(at: vec3u, corner: vec2u, thread: u32) {
    @unroll for (var first = 0u; first < RANK * TILE_PAIRS; first += THREADS) {
        let slot = first + thread;
        if first + THREADS <= RANK * TILE_PAIRS || slot < RANK * TILE_PAIRS {
            let rank = slot / TILE_PAIRS;
            let pair = corner.y / 2u + slot % TILE_PAIRS;
            let turn = turn_at(at, pair);
            @if(OUTPUTS) pairs[slot] = vec4f(key(at, rank, pair, turn), query(at, rank, pair, turn));
            @else pairs[slot] = key(at, rank, pair, turn);
        }
    }
}

fn advance(state: ptr<function, State>, mixes: Ranks, input: vec4f, weight: vec4f, thread: u32) {
    let decay = exp(weight.x);
    var values: Ranks;
    @unroll for (var rank = 0u; rank < RANK; rank++) {
        values[rank] = mixes[rank] * (input * select(weight.y + weight.w, 1.0, OUTPUTS));
    }
    var sums: Ranks;
    @unroll for (var i = 0u; i < THREAD_PAIRS; i++) {
        var staged: array<Pair, RANK>;
        @unroll for (var rank = 0u; rank < RANK; rank++) {
            staged[rank] = pairs[rank * TILE_PAIRS + thread_pair(i, thread)];
        }
        @unroll for (var side = 0u; side < 2u; side++) {
            var update = values[0] * staged[0][side];
            @unroll for (var rank = 1u; rank < RANK; rank++) {
                update = fma(values[rank], vec4f(staged[rank][side]), update);
            }
            @if(OUTPUTS) {
                let current = fma(update, vec4f(weight.y), (*state)[i][side] * decay);
                @unroll for (var rank = 0u; rank < RANK; rank++) {
                    sums[rank] = fma(current, vec4f(staged[rank][2u + side]), sums[rank]);
                }
                (*state)[i][side] = fma(update, vec4f(weight.w), current);
            } @else {
                (*state)[i][side] = fma((*state)[i][side], vec4f(decay), update);
            }
        }
    }
    @if(OUTPUTS) @unroll for (var rank = 0u; rank < RANK; rank++) {
        partial_sums[(thread / QUADS * RANK + rank) * QUADS + thread % QUADS] = sums[rank];
    }
}

fn write_shares(at: vec3u, corner: vec2u, thread: u32) {
    @unroll for (var first = 0u; first < RANK * QUADS; first += THREADS) {
        let slot = first + thread;
        if slot < RANK * QUADS {
            var sum = partial_sums[slot];
            @unroll for (var part = 1u; part < PARTS; part++) {
                sum += partial_sums[part * RANK * QUADS + slot];
            }
            shares[share_index(at, slot / QUADS, corner + vec2u(slot % QUADS * 4u, 0u)) / 4u] = sum;
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let head = group.y;
    let segment = segments[group.z];
    let ends_run = segment.w != 0u;
    let corner = tile_corner(group.x);
    let rows = vec4u(thread_cell(corner, 0u, 0u, thread).x) + vec4u(0u, 1u, 2u, 3u);

    var state: State;
    @if(OUTPUTS) @unroll for (var i = 0u; i < 2u * THREAD_PAIRS; i++) {
        state[i / 2u][i % 2u] = states[state_index(group.z, head, thread_cell(corner, i / 2u, i % 2u, thread)) / 4u];
    }
    var mixes: Ranks;
    @unroll for (var i = 0u; i < 4u * RANK; i++) {
        mixes[i / 4u][i % 4u] = mix_x_at(head, i / 4u, rows[i % 4u]);
    }

    // Nothing follows the last segment, so nothing needs to know what it adds.
    let tokens = select(segment.z, 0u, !OUTPUTS && ends_run);
    var total_decay = 0.0;
    for (var token = 0u; token < tokens; token++) {
        let at = vec3u(segment.x, segment.y + token, head);
        let weight = weights[token_index(at)];
        let input = vec4f(x_at(at, rows.x), x_at(at, rows.y), x_at(at, rows.z), x_at(at, rows.w));
        total_decay += weight.x;
        stage(at, corner, thread);
        workgroupBarrier();
        advance(&state, mixes, input, weight, thread);
        workgroupBarrier();
        @if(OUTPUTS) write_shares(at, corner, thread);
    }

    if ends_run == OUTPUTS {
        @unroll for (var i = 0u; i < 2u * THREAD_PAIRS; i++) {
            states[state_index(group.z, head, thread_cell(corner, i / 2u, i % 2u, thread)) / 4u] = state[i / 2u][i % 2u];
        }
    }
    @if(!OUTPUTS) if group.x == 0u && thread == 0u {
        decays[group.z * heads + head] = total_decay;
    }
}
