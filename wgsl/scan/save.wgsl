// Gives the caller's state the end of each run. A thread takes one pair of one row.

import package::lib::numbers::ceil_div;
import package::scan::inputs::{HEAD_WIDTH, PAIRS, RANK, STATE_WIDTH, columns_of, key, x_at};
import package::scan::state::{key_index, matrix_index, state_key, state_matrix, state_x, x_index};
import package::scan::window::{runs, segment_tokens, state_index, turn_at};

override THREADS: u32;

var<storage, read> states: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x / PAIRS;
    let pair = id.x % PAIRS;
    if row >= HEAD_WIDTH {
        return;
    }
    let run = runs[id.z];
    let at = vec3u(run.x, run.y + run.z - 1u, id.y);
    let last = run.w + ceil_div(run.z, segment_tokens) - 1u;

    if pair == 0u {
        state_x[x_index(at, row)] = x_at(at, row);
    }
    @unroll for (var i = 0u; i < 2u; i++) {
        let column = columns_of(pair)[i];
        if column < STATE_WIDTH {
            state_matrix[matrix_index(at, row, column)] = states[state_index(last, at.z, vec2u(row, 2u * pair + i))];
            for (var rank = row; rank < RANK; rank += HEAD_WIDTH) {
                state_key[key_index(at, rank, column)] = key(at, rank, pair, turn_at(at, pair))[i];
            }
        }
    }
}
