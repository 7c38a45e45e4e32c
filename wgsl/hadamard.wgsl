// out = H·x, with signs before or after it and then a sigmoid gate, if they are asked for. A team takes one row.
// Strides are those of (sequence, token, head), in quads.

import package::lib::hadamard::{HELD, Share, hadamard, share_quad, standard_signs};
import package::lib::numbers::sigmoid;
import package::lib::team::{TEAM, THREADS};

override SIGNS_BEFORE: bool;
override SIGNS_AFTER: bool;
override STANDARD: bool; // the signs are the table's, and not a tensor
override GATED: bool;

var<storage, read> x: array<vec4f>;
var<storage, read> signs: array<vec4f>;
var<storage, read> gate: array<vec4f>;
var<storage, read_write> out: array<vec4f>;

var<uniform> tokens: u32;
var<uniform> x_strides: vec3u;
var<uniform> gate_strides: vec3u;
var<uniform> out_strides: vec3u;

fn signs_of(quad: u32) -> vec4f {
    @if(STANDARD) return standard_signs(quad);
    @else return signs[quad];
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = vec3u(group.z, group.x * (THREADS / TEAM) + thread / TEAM, group.y);

    var share: Share;
    @if(GATED) var gates: Share;
    if row.y < tokens {
        @unroll for (var i = 0u; i < HELD; i++) {
            let quad = share_quad(thread, i);
            share[i] = x[dot(row, x_strides) + quad];
            @if(SIGNS_BEFORE) share[i] *= signs_of(quad);
            @if(GATED) gates[i] = gate[dot(row, gate_strides) + quad];
        }
    }

    share = hadamard(share, thread);

    if row.y < tokens {
        @unroll for (var i = 0u; i < HELD; i++) {
            let quad = share_quad(thread, i);
            @if(SIGNS_AFTER) share[i] *= signs_of(quad);
            @if(GATED) share[i] *= sigmoid(gates[i]);
            out[dot(row, out_strides) + quad] = share[i];
        }
    }
}
