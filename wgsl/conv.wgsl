// A causal convolution of each channel on its own. A thread slides a window of
// registers along a run of tokens, for one quad of channels.
//
// A run is no shorter than the state, so only a sequence's first run reaches back into it.
// The same thread then replaces the state, which therefore needs no second launch.

import package::lib::numbers::{ceil_div, sigmoid};

override THREADS: u32;
override LOADS: u32; // tokens that a thread fetches before it stores any
override TAPS: u32;
override BIASED: bool;
override SILU: bool;
override CARRIED: bool;
override POSITIONED: bool;

const HISTORY = TAPS - 1u;

var<storage, read> x: array<vec4f>;
var<storage, read> taps: array<f32>;
var<storage, read> bias: array<vec4f>;
var<storage, read> position: array<u32>;
var<storage, read_write> state: array<vec4f>;
var<storage, read_write> out: array<vec4f>;

var<uniform> sequences: u32;
var<uniform> tokens: u32;
var<uniform> channels: u32;
var<uniform> run_tokens: u32;
var<uniform> state_is_blank: u32; // not 0 if it counts as zeros at any position
var<uniform> x_strides: vec2u;
var<uniform> out_strides: vec2u;
var<uniform> state_strides: vec2u;
var<uniform> tap_strides: vec2u;

// The channels that a thread owns.
struct Column {
    sequence: u32,
    quad: u32,
    resumes: bool,
}

fn place(column: Column, row: u32, strides: vec2u) -> u32 {
    return dot(vec2u(column.sequence, row), strides) + column.quad;
}

// A row of the state followed by x.
fn joined(column: Column, row: u32) -> vec4f {
    if row >= HISTORY {
        return x[place(column, row - HISTORY, x_strides)];
    }
    if CARRIED && column.resumes {
        return state[place(column, row, state_strides)];
    }
    return vec4f();
}

// The padding of a last quad takes the last channel's weight.
fn tap_weights(quad: u32, tap: u32) -> vec4f {
    let at = min(4u * quad + vec4u(0u, 1u, 2u, 3u), vec4u(channels - 1u)) * tap_strides.x + tap * tap_strides.y;
    return vec4f(taps[at.x], taps[at.y], taps[at.z], taps[at.w]);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let quads = ceil_div(channels, 4u);
    let runs = ceil_div(tokens, run_tokens);
    var column = Column(id.x / quads / runs, id.x % quads, state_is_blank == 0u);
    if column.sequence >= sequences {
        return;
    }
    @if(POSITIONED) column.resumes = column.resumes && position[column.sequence] != 0u;
    let first = id.x / quads % runs * run_tokens;
    let end = min(first + run_tokens, tokens);

    @if(BIASED) let start = bias[column.quad];
    @else let start = vec4f();
    var weights: array<vec4f, TAPS>;
    @unroll for (var tap = 0u; tap < TAPS; tap++) {
        weights[tap] = tap_weights(column.quad, tap);
    }
    var window: array<vec4f, HISTORY + LOADS>;
    @unroll for (var row = 0u; row < HISTORY; row++) {
        window[row] = joined(column, first + row);
    }

    for (var token = first; token < end; token += LOADS) {
        @unroll for (var i = 0u; i < LOADS; i++) {
            window[HISTORY + i] = x[place(column, min(token + i, end - 1u), x_strides)];
        }
        @unroll for (var i = 0u; i < LOADS; i++) {
            var sum = start;
            @unroll for (var tap = 0u; tap < TAPS; tap++) {
                sum = fma(weights[tap], window[i + tap], sum);
            }
            @if(SILU) sum *= sigmoid(sum);
            if token + i < end {
                out[place(column, token + i, out_strides)] = sum;
            }
        }
        @unroll for (var row = 0u; row < HISTORY; row++) {
            window[row] = window[row + LOADS];
        }
    }

    // With few tokens, rows move towards the start, each read before it is overwritten.
    if CARRIED && first == 0u {
        @unroll for (var row = 0u; row < HISTORY; row++) {
            state[place(column, row, state_strides)] = joined(column, tokens + row);
        }
    }
}
