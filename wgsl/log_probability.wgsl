// out[row] = log softmax(logits[row])[tokens[row]]. A workgroup reads a row once:
// each thread keeps the sum of its exponentials relative to the largest logit that it has met.

import package::lib::team::{team_max, team_sum, THREADS};

override LOADS: u32; // logits that a thread fetches at a time

const EXPONENT_BITS = 0x7f800000u;
const NAN_BITS = 0x7fc00000u;

// Floats pass as bits, since a device need not keep or compare a NaN.
var<storage, read> logits: array<u32>;
var<storage, read> tokens: array<u32>;
var<storage, read_write> out: array<u32>;

var<uniform> width: u32;
var<uniform> logit_strides: vec2u;
var<uniform> token_stride: u32;
var<uniform> out_stride: u32;

// A column past the end repeats the last.
fn logit_bits(row: u32, column: u32) -> u32 {
    return logits[dot(vec2u(row, min(column, width - 1u)), logit_strides)];
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group.x;
    let token = tokens[row * token_stride];
    let chosen = bitcast<f32>(logit_bits(row, token));

    var peak = chosen;
    var sum = 0.0;
    var spoiled = token >= width;
    for (var first = thread; first < width; first += THREADS * LOADS) {
        let old_peak = peak;
        var values: array<f32, LOADS>;
        @unroll for (var i = 0u; i < LOADS; i++) {
            let bits = logit_bits(row, first + i * THREADS);
            spoiled = spoiled || (bits & EXPONENT_BITS) == EXPONENT_BITS;
            values[i] = bitcast<f32>(bits);
            peak = max(peak, values[i]);
        }
        var added = 0.0;
        @unroll for (var i = 0u; i < LOADS; i++) {
            added += select(0.0, exp(values[i] - peak), first + i * THREADS < width);
        }
        sum = sum * exp(old_peak - peak) + added;
    }

    let row_peak = team_max(vec4f(peak), thread).x;
    let totals = team_sum(vec4f(sum * exp(peak - row_peak), f32(spoiled), 0.0, 0.0), thread);
    if thread == 0u {
        let result = (chosen - row_peak) - log(totals.x);
        out[row * out_stride] = select(bitcast<u32>(result), NAN_BITS, totals.y > 0.0);
    }
}
