// Makes what chunks.wgsl describes, for one chunk of one key head and the heads that share it.
//
// The tokens' changes to the state solve a triangular system. Without decay its inverse is
// N = (I + the part of β·K·Kᵀ below the diagonal)⁻¹, and the decays only scale that entry by entry:
//
//   Reads[t, j] = e^(Γₜ − Γⱼ)·Σᵢ (qₜ·kᵢ)·N[i, j] over i ≤ t,   Writes[t, j] = e^(Γ_last − Γⱼ)·N[t, j]

import package::delta::chunks::{CHUNK, KEYS, NARROW, UNIT, first_chunk_of_head, first_chunk_of_key_head};
import package::delta::inputs::{QueryKey, gates_at, heads_per_key, inverse_lengths, query_key};
import package::lib::numbers::dot_add;
import package::lib::team::{TEAM, THREADS, team_sum};

const HELD = KEYS / 4u / TEAM; // quads
const PRODUCTS = CHUNK / TEAM;

@if(NARROW) alias Stored = f16;
@else alias Stored = f32;

var<storage, read_write> operands: array<vec4<Stored>>;
var<storage, read_write> mixers: array<Stored>;
var<storage, read_write> gates: array<vec2f>;

// An extra quad keeps the tokens in different memory banks.
const STRIDE = TEAM + 1u;
var<workgroup> query_slice: array<vec4f, CHUNK * STRIDE>;
var<workgroup> key_slice: array<vec4f, CHUNK * STRIDE>;
var<workgroup> products: array<vec2f, CHUNK * CHUNK>; // [t, i]: (qₜ·kᵢ, kₜ·kᵢ)
var<workgroup> head_gates: array<vec2f, THREADS>;

alias Held = array<QueryKey, HELD>;

// A team's share of a token's query and key, at unit length.
fn normalised(place: vec3u, thread: u32) -> Held {
    var held: Held;
    var squares = vec4f();
    @unroll for (var i = 0u; i < HELD; i++) {
        held[i] = query_key(place, i * TEAM + thread % TEAM);
        squares.x = dot_add(held[i].query, held[i].query, squares.x);
        squares.y = dot_add(held[i].key, held[i].key, squares.y);
    }
    let norms = inverse_lengths(team_sum(squares, thread));
    @unroll for (var i = 0u; i < HELD; i++) {
        held[i] = QueryKey(held[i].query * norms.x, held[i].key * norms.y);
    }
    return held;
}

// Passes the heads through workgroup memory, a quad of each thread at a time.
fn multiply_tokens(held: Held, thread: u32) {
    let token = thread / TEAM;
    let lane = thread % TEAM;
    var sums: array<vec2f, PRODUCTS>;
    @unroll for (var i = 0u; i < HELD; i++) {
        workgroupBarrier();
        query_slice[token * STRIDE + lane] = held[i].query;
        key_slice[token * STRIDE + lane] = held[i].key;
        workgroupBarrier();
        for (var quad = 0u; quad < TEAM; quad++) {
            let query = query_slice[token * STRIDE + quad];
            let key = key_slice[token * STRIDE + quad];
            @unroll for (var p = 0u; p < PRODUCTS; p++) {
                if p * TEAM <= token {
                    let other = key_slice[(p * TEAM + lane) * STRIDE + quad];
                    sums[p] = vec2f(dot_add(query, other, sums[p].x), dot_add(key, other, sums[p].y));
                }
            }
        }
    }
    @unroll for (var p = 0u; p < PRODUCTS; p++) {
        products[token * CHUNK + p * TEAM + lane] = sums[p];
    }
}

// Writes column j of a head's mixers, and the gates of token j. Each sum of ln α
// starts at its own token, since a difference of two long sums would lose digits.
fn write_column(chunk: u32, thread: u32) {
    let j = thread % CHUNK;
    let reads = 2u * chunk * CHUNK * CHUNK + j;
    var column: array<f32, CHUNK>; // of N
    var before = 0.0;
    var after = 0.0;
    @unroll for (var t = 0u; t < CHUNK; t++) {
        let gate = head_gates[thread - j + t];
        before += select(0.0, gate.y, t <= j);
        after += select(gate.y, 0.0, t <= j);
        var sums = vec2f();
        @unroll for (var i = 0u; i < t; i++) {
            sums += products[t * CHUNK + i] * column[i];
        }
        column[t] = select(-gate.x * sums.y, 1.0, t == j);
        mixers[reads + t * CHUNK] = Stored(UNIT * exp(after) * (sums.x + products[t * CHUNK + t].x * column[t]));
    }
    @unroll for (var t = 0u; t < CHUNK; t++) {
        mixers[reads + (CHUNK + t) * CHUNK] = Stored(UNIT * exp(after) * column[t]);
    }
    gates[chunk * CHUNK + j] = vec2f(head_gates[thread].x, exp(before));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let first_token = group.y * CHUNK;
    let held = normalised(vec3u(group.z, first_token + thread / TEAM, group.x), thread);
    let row = 2u * (first_chunk_of_key_head(group.z, group.x) + group.y) * CHUNK + thread / TEAM;
    @unroll for (var i = 0u; i < HELD; i++) {
        operands[(row * HELD + i) * TEAM + thread % TEAM] = vec4<Stored>(UNIT * held[i].query);
        operands[((row + CHUNK) * HELD + i) * TEAM + thread % TEAM] = vec4<Stored>(UNIT * held[i].key);
    }
    multiply_tokens(held, thread);

    for (var first = 0u; first < heads_per_key; first += THREADS / CHUNK) {
        let shares_key = first + thread / CHUNK < heads_per_key;
        let head = group.x * heads_per_key + first + thread / CHUNK;
        if shares_key {
            head_gates[thread] = gates_at(vec3u(group.z, first_token + thread % CHUNK, head));
        }
        workgroupBarrier();
        if shares_key {
            write_column(first_chunk_of_head(group.z, head) + group.y, thread);
        }
        workgroupBarrier();
    }
}
