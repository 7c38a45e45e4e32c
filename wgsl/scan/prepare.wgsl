// Works out the weights and the turns of a run's tokens for one head.
// A workgroup takes LANES angles, and sums their phases over slices of the run side by side.

import package::lib::numbers::ceil_div;
import package::scan::inputs::{ANGLES, log_decay_at, trapezoid_at};
import package::scan::phase::{phase_step, turn_by};
import package::scan::state::{RESUMES, SAVES, phase_index, state_phase};
import package::scan::window::{runs, token_index};

override THREADS: u32;
override LANES: u32;

const SLICES = THREADS / LANES;

var<storage, read_write> turns: array<vec2u>; // at first, each token's phase within its slice
var<storage, read_write> weights: array<vec4f>;

var<workgroup> slice_totals: array<u32, THREADS>;

fn write_weights(at: vec3u, is_last: bool) {
    var next_beta = 0.0;
    if !is_last {
        next_beta = trapezoid_at(at + vec3u(0u, 1u, 0u)).y;
    }
    weights[token_index(at)] = vec4f(log_decay_at(at), trapezoid_at(at), next_beta);
}

fn write_turns(run: vec4u, head: u32, pair: u32, thread: u32) {
    let slice = thread / LANES;
    let tokens = select(0u, run.z, pair < ANGLES);
    let slice_tokens = ceil_div(tokens, SLICES) | 1u; // odd, which spreads the slices over memory's channels
    let first = run.y + min(slice * slice_tokens, tokens);
    let end = min(first + slice_tokens, run.y + tokens);
    let saved = phase_index(vec3u(run.x, 0u, head), min(pair, ANGLES - 1u));

    var phase = 0u;
    @if(RESUMES) phase = state_phase[saved];
    var total = 0u;
    for (var token = first; token < end; token++) {
        let at = vec3u(run.x, token, head);
        total += phase_step(at, pair);
        turns[token_index(at) * ANGLES + pair] = vec2u(total);
    }
    slice_totals[thread] = total;
    @if(SAVES) storageBarrier();
    workgroupBarrier();

    for (var earlier = 0u; earlier < slice; earlier++) {
        phase += slice_totals[earlier * LANES + thread % LANES];
    }
    for (var token = first; token < end; token++) {
        let at = vec3u(run.x, token, head);
        let index = token_index(at) * ANGLES + pair;
        turns[index] = bitcast<vec2u>(turn_by(phase + turns[index].x, at, pair));
    }
    @if(SAVES) if slice == SLICES - 1u && pair < ANGLES {
        state_phase[saved] = phase + total;
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let run = runs[group.z];
    for (var token = group.x * THREADS + thread; token < run.z; token += groups.x * THREADS) {
        write_weights(vec3u(run.x, run.y + token, group.y), token + 1u == run.z);
    }
    @if(ANGLES > 0u) write_turns(run, group.y, group.x * LANES + thread % LANES, thread);
}
