// The sizes of a MIMO scan, and what it reads for a token. Any view is read where it lies.
//
// A place is (sequence, token, head). The columns of the state are taken in pairs that turn together.

import package::lib::numbers::sigmoid;

override RANK: u32;
override HEAD_WIDTH: u32;
override STATE_WIDTH: u32;
override ANGLES: u32;
override OFFICIAL: bool; // the convention of state-spaces/mamba

const PAIRS = (STATE_WIDTH + 1u) / 2u;

var<storage, read> c: array<f32>;
var<storage, read> b: array<f32>;
var<storage, read> x: array<f32>;
var<storage, read> log_decay: array<f32>;
var<storage, read> step_size: array<f32>;
var<storage, read> trap: array<f32>;
var<storage, read> c_bias: array<f32>;
var<storage, read> b_bias: array<f32>;
var<storage, read> mix_x: array<f32>;

var<uniform> heads: u32;
var<uniform> heads_per_group: u32;
var<uniform> c_strides: vec4u; // of (sequence, token, group, column)
var<uniform> b_strides: vec4u;
var<uniform> c_rank_stride: u32;
var<uniform> b_rank_stride: u32;
var<uniform> x_strides: vec4u;
var<uniform> log_decay_strides: vec3u;
var<uniform> step_size_strides: vec3u;
var<uniform> trap_strides: vec3u;

// Either may be past the state's width.
fn columns_of(pair: u32) -> vec2u {
    let adjacent = vec2u(2u * pair, 2u * pair + 1u);
    @if(OFFICIAL) return select(adjacent, vec2u(pair, pair + STATE_WIDTH / 2u), pair < STATE_WIDTH / 2u);
    @else return adjacent;
}

fn query_entry(at: vec3u, rank: u32, column: u32) -> f32 {
    let entry = c[dot(vec4u(at.xy, at.z / heads_per_group, column), c_strides) + rank * c_rank_stride];
    return entry + c_bias[(at.z * RANK + rank) * STATE_WIDTH + column];
}

fn key_entry(at: vec3u, rank: u32, column: u32) -> f32 {
    let entry = b[dot(vec4u(at.xy, at.z / heads_per_group, column), b_strides) + rank * b_rank_stride];
    return entry + b_bias[(at.z * RANK + rank) * STATE_WIDTH + column];
}

fn readable_columns(pair: u32) -> vec2u {
    return min(columns_of(pair), vec2u(STATE_WIDTH - 1u));
}

// A turn is (cosine, sine). Entries past the state's width become zero.
fn turned(entries: vec2f, pair: u32, turn: vec2f) -> vec2f {
    let rotated = vec2f(entries.x * turn.x - entries.y * turn.y, entries.x * turn.y + entries.y * turn.x);
    return select(vec2f(), select(entries, rotated, pair < ANGLES), columns_of(pair) < vec2u(STATE_WIDTH));
}

fn query(at: vec3u, rank: u32, pair: u32, turn: vec2f) -> vec2f {
    let columns = readable_columns(pair);
    return turned(vec2f(query_entry(at, rank, columns.x), query_entry(at, rank, columns.y)), pair, turn);
}

fn key(at: vec3u, rank: u32, pair: u32, turn: vec2f) -> vec2f {
    let columns = readable_columns(pair);
    return turned(vec2f(key_entry(at, rank, columns.x), key_entry(at, rank, columns.y)), pair, turn);
}

// Rows past the head's width repeat the last.
fn x_at(at: vec3u, row: u32) -> f32 {
    return x[dot(vec4u(at, min(row, HEAD_WIDTH - 1u)), x_strides)];
}

fn mix_index(head: u32, rank: u32, row: u32) -> u32 {
    return (head * RANK + rank) * HEAD_WIDTH + min(row, HEAD_WIDTH - 1u);
}

fn mix_x_at(head: u32, rank: u32, row: u32) -> f32 {
    return mix_x[mix_index(head, rank, row)];
}

fn step_at(at: vec3u) -> f32 {
    return step_size[dot(at, step_size_strides)];
}

// The exponential of this is zero, and sums of it keep the precision that -infinity would lose.
const LEAST_LOG_DECAY = -110.0;

fn log_decay_at(at: vec3u) -> f32 {
    let value = log_decay[dot(at, log_decay_strides)];
    return select(value, LEAST_LOG_DECAY, value < LEAST_LOG_DECAY);
}

// (γ, β): the trapezoid's weights for this token and for the one before.
fn trapezoid_at(at: vec3u) -> vec2f {
    let logit = trap[dot(at, trap_strides)];
    return step_at(at) * sigmoid(vec4f(logit, -logit, 0.0, 0.0)).xy;
}
