// The whole scan for one token, in one launch. A workgroup takes one head, and each team streams rows of its state.

import package::lib::team::{TEAM, THREADS, team_sum};
import package::scan::inputs::{
    ANGLES, HEAD_WIDTH, PAIRS, RANK, STATE_WIDTH, columns_of, key, log_decay_at, mix_x_at, query, trapezoid_at, x_at,
};
import package::scan::output::{HELD, Held, RANK_QUADS, Ranks, held_row, write_output};
import package::scan::phase::{phase_step, turn_by};
import package::scan::state::{
    key_index, matrix_index, phase_index, resumed, state_key, state_matrix, state_phase, state_x, x_index,
};

const COLUMNS = (STATE_WIDTH + TEAM - 1u) / TEAM; // of a thread

var<workgroup> queries_and_keys: array<vec2f, RANK * STATE_WIDTH>;
var<workgroup> products: array<Ranks, HEAD_WIDTH>;

fn advance_phase(at: vec3u, pair: u32) -> vec2f {
    @if(ANGLES > 0u) if pair < ANGLES {
        let phase = state_phase[phase_index(at, pair)] + phase_step(at, pair);
        state_phase[phase_index(at, pair)] = phase;
        return turn_by(phase, at, pair);
    }
    return vec2f(1.0, 0.0);
}

fn stage_pair(at: vec3u, pair: u32) {
    let turn = advance_phase(at, pair);
    let columns = columns_of(pair);
    @unroll for (var rank = 0u; rank < RANK; rank++) {
        let both = vec4f(query(at, rank, pair, turn), key(at, rank, pair, turn));
        queries_and_keys[rank * STATE_WIDTH + columns.x] = both.xz;
        if columns.y < STATE_WIDTH {
            queries_and_keys[rank * STATE_WIDTH + columns.y] = both.yw;
        }
    }
}

// Updates this thread's columns of a row, and returns their part of S·q.
fn advance_row(at: vec3u, row: u32, decay: f32, trapezoid: vec2f, thread: u32) -> Ranks {
    var decayed: array<f32, COLUMNS>;
    @unroll for (var i = 0u; i < COLUMNS; i++) {
        decayed[i] = decay * resumed(at, row, min(i * TEAM + thread % TEAM, STATE_WIDTH - 1u), trapezoid.y);
    }
    var values: array<f32, RANK>;
    @unroll for (var rank = 0u; rank < RANK; rank++) {
        values[rank] = trapezoid.x * x_at(at, row) * mix_x_at(at.z, rank, row);
    }
    var sums: Ranks;
    @unroll for (var i = 0u; i < COLUMNS; i++) {
        let column = i * TEAM + thread % TEAM;
        if column < STATE_WIDTH {
            var state = decayed[i];
            @unroll for (var rank = 0u; rank < RANK; rank++) {
                state += values[rank] * queries_and_keys[rank * STATE_WIDTH + column].y;
            }
            @unroll for (var rank = 0u; rank < RANK; rank++) {
                sums[rank / 4u][rank % 4u] += state * queries_and_keys[rank * STATE_WIDTH + column].x;
            }
            state_matrix[matrix_index(at, row, column)] = state;
        }
    }
    return sums;
}

fn save_token(at: vec3u, thread: u32) {
    for (var i = thread; i < RANK * STATE_WIDTH; i += THREADS) {
        state_key[key_index(at, i / STATE_WIDTH, i % STATE_WIDTH)] = queries_and_keys[i].y;
    }
    for (var row = thread; row < HEAD_WIDTH; row += THREADS) {
        state_x[x_index(at, row)] = x_at(at, row);
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let at = vec3u(group.y, 0u, group.x);
    let decay = exp(log_decay_at(at));
    let trapezoid = trapezoid_at(at);
    for (var pair = thread; pair < PAIRS; pair += THREADS) {
        stage_pair(at, pair);
    }
    workgroupBarrier();

    for (var first = 0u; first < HEAD_WIDTH; first += THREADS / TEAM) {
        let row = first + thread / TEAM;
        var sums = Ranks();
        if row < HEAD_WIDTH {
            sums = advance_row(at, row, decay, trapezoid, thread);
        }
        @unroll for (var quad = 0u; quad < RANK_QUADS; quad++) {
            sums[quad] = team_sum(sums[quad], thread);
        }
        if row < HEAD_WIDTH && thread % TEAM == 0u {
            products[row] = sums;
        }
    }
    storageBarrier();
    workgroupBarrier();

    save_token(at, thread);
    var held: Held;
    @unroll for (var i = 0u; i < HELD; i++) {
        held[i] = products[held_row(i, thread)];
    }
    write_output(held, at, thread < TEAM, thread);
}
