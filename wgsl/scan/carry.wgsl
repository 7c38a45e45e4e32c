// Replaces what each segment of a run adds to the state by the state at its start. A thread takes one element.

import package::lib::numbers::ceil_div;
import package::scan::inputs::{HEAD_WIDTH, STATE_WIDTH, columns_of, heads};
import package::scan::state::{RESUMES, resumed};
import package::scan::window::{PADDED_COLUMNS, PADDED_ROWS, runs, segment_tokens, state_index, token_index, weights};

override THREADS: u32;

const AHEAD = 8u; // loads in flight

var<storage, read_write> states: array<f32>;
var<storage, read> decays: array<f32>; // [segments, heads], as logarithms

fn first_state(at: vec3u, cell: vec2u) -> f32 {
    @if(RESUMES) {
        let column = columns_of(cell.y / 2u)[cell.y % 2u];
        if cell.x < HEAD_WIDTH && column < STATE_WIDTH {
            return resumed(at, cell.x, column, weights[token_index(at)].z);
        }
    }
    return 0.0;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2u(id.x % PADDED_ROWS, id.x / PADDED_ROWS);
    if cell.y >= PADDED_COLUMNS {
        return;
    }
    let run = runs[id.z];
    let head = id.y;
    let last = run.w + ceil_div(run.z, segment_tokens) - 1u;

    var state = first_state(vec3u(run.xy, head), cell);
    for (var first = run.w; first < last; first += AHEAD) {
        var steps: array<vec2f, AHEAD>;
        @unroll for (var i = 0u; i < AHEAD; i++) {
            let segment = min(first + i, last - 1u);
            steps[i] = vec2f(decays[segment * heads + head], states[state_index(segment, head, cell)]);
        }
        @unroll for (var i = 0u; i < AHEAD; i++) {
            if first + i < last {
                states[state_index(first + i, head, cell)] = state;
                state = exp(steps[i].x) * state + steps[i].y;
            }
        }
    }
    states[state_index(last, head, cell)] = state;
}
