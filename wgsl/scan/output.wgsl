// From S·q to y: the skip, the norm, the gate and the contraction of the ranks. A team takes one head of one token.

import package::lib::numbers::{inverse_rms, sigmoid};
import package::lib::team::{TEAM, team_sum};
import package::scan::inputs::{HEAD_WIDTH, RANK, mix_index, mix_x_at, x_at};

override SKIPS: bool;
override NORMS: bool;
override GATES: bool;
override CONTRACTS: bool;

const HELD = (HEAD_WIDTH + TEAM - 1u) / TEAM;
const RANK_QUADS = (RANK + 3u) / 4u;

// One number for each rank, in [rank / 4][rank % 4].
alias Ranks = array<vec4f, RANK_QUADS>;
// A thread's rows, of which the i-th is held_row(i).
alias Held = array<Ranks, HELD>;

var<storage, read> z: array<f32>;
var<storage, read> mix_z: array<f32>;
var<storage, read> mix_out: array<f32>;
var<storage, read> skip: array<f32>;
var<storage, read> norm: array<f32>;
var<storage, read_write> y: array<f32>;

var<uniform> z_strides: vec4u;
var<uniform> y_strides: vec4u;
var<uniform> y_rank_stride: u32;
var<uniform> epsilon: f32;

// A thread without an i-th row repeats the last.
fn held_row(i: u32, thread: u32) -> u32 {
    return min(i * TEAM + thread % TEAM, HEAD_WIDTH - 1u);
}

fn holds(i: u32, thread: u32) -> bool {
    return i * TEAM + thread % TEAM < HEAD_WIDTH;
}

fn norm_factors(held: Held, thread: u32) -> Ranks {
    var factors: Ranks;
    @unroll for (var quad = 0u; quad < RANK_QUADS; quad++) {
        var squares = vec4f();
        @unroll for (var i = 0u; i < HELD; i++) {
            squares += select(vec4f(), held[i][quad] * held[i][quad], holds(i, thread));
        }
        factors[quad] = inverse_rms(team_sum(squares, thread), HEAD_WIDTH, epsilon);
    }
    return factors;
}

// What a rank's value is multiplied by after the norm.
fn gain(at: vec3u, rank: u32, row: u32) -> f32 {
    var product = 1.0;
    @if(NORMS) product *= norm[at.z * HEAD_WIDTH + row];
    @if(GATES) {
        let gate = z[dot(vec4u(at, row), z_strides)] * mix_z[mix_index(at.z, rank, row)];
        product *= gate * sigmoid(vec4f(gate)).x;
    }
    @if(CONTRACTS) product *= mix_out[mix_index(at.z, rank, row)];
    return product;
}

fn write_row(values: Ranks, at: vec3u, row: u32) {
    let index = dot(vec4u(at, row), y_strides);
    var total = 0.0;
    @unroll for (var rank = 0u; rank < RANK; rank++) {
        @if(CONTRACTS) total += values[rank / 4u][rank % 4u];
        @else y[index + rank * y_rank_stride] = values[rank / 4u][rank % 4u];
    }
    @if(CONTRACTS) y[index] = total;
}

// Every thread of the workgroup calls this, but only the teams that are told to write do.
fn write_output(products: Held, at: vec3u, writes: bool, thread: u32) {
    // All loads come first, so that they are in flight together.
    var held = products;
    var gains: Held;
    @unroll for (var i = 0u; i < HELD; i++) {
        let row = held_row(i, thread);
        @unroll for (var rank = 0u; rank < RANK; rank++) {
            @if(SKIPS) held[i][rank / 4u][rank % 4u] += skip[at.z] * x_at(at, row) * mix_x_at(at.z, rank, row);
            gains[i][rank / 4u][rank % 4u] = gain(at, rank, row);
        }
    }
    @if(NORMS) let factors = norm_factors(held, thread);
    @unroll for (var i = 0u; i < HELD; i++) {
        @unroll for (var quad = 0u; quad < RANK_QUADS; quad++) {
            @if(NORMS) held[i][quad] *= factors[quad];
            held[i][quad] *= gains[i][quad];
        }
        if writes && holds(i, thread) {
            write_row(held[i], at, held_row(i, thread));
        }
    }
}
