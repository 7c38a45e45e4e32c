// The state that a caller keeps for each sequence.

import package::scan::inputs::{ANGLES, HEAD_WIDTH, RANK, STATE_WIDTH, heads, mix_x_at};

override RESUMES: bool; // the sequences start from it, and not from zero
override SAVES: bool; // it takes their end

var<storage, read_write> state_phase: array<u32>;
var<storage, read_write> state_matrix: array<f32>;
var<storage, read_write> state_key: array<f32>;
var<storage, read_write> state_x: array<f32>;

fn phase_index(at: vec3u, pair: u32) -> u32 {
    return (at.x * heads + at.z) * ANGLES + pair;
}

fn x_index(at: vec3u, row: u32) -> u32 {
    return (at.x * heads + at.z) * HEAD_WIDTH + row;
}

fn matrix_index(at: vec3u, row: u32, column: u32) -> u32 {
    return x_index(at, row) * STATE_WIDTH + column;
}

fn key_index(at: vec3u, rank: u32, column: u32) -> u32 {
    return ((at.x * RANK + rank) * heads + at.z) * STATE_WIDTH + column;
}

// An element of S + β·U′: the saved matrix with what the next token still owes to the last.
fn resumed(at: vec3u, row: u32, column: u32, beta: f32) -> f32 {
    var update = 0.0;
    @unroll for (var rank = 0u; rank < RANK; rank++) {
        update += mix_x_at(at.z, rank, row) * state_key[key_index(at, rank, column)];
    }
    return state_matrix[matrix_index(at, row, column)] + beta * state_x[x_index(at, row)] * update;
}
