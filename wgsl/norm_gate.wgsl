// out = scale · rms(x) · weight · silu(z). A team takes one row.

import package::lib::numbers::{inverse_rms, sigmoid};
import package::lib::team::{TEAM, THREADS, team_sum};
import package::lib::types::Out;

override WEIGHTED: bool;
override HELD: u32; // quads that a thread keeps in registers; it reads those of a longer row twice

var<storage, read> x: array<vec4f>;
var<storage, read> z: array<vec4f>;
var<storage, read> weight: array<vec4f>;
var<storage, read_write> out: array<vec4<Out>>;

var<uniform> rows: u32;
var<uniform> width: u32; // the rest of a last quad is zero
var<uniform> x_stride: u32;
var<uniform> z_heads: u32; // z's rows come in runs of so many
var<uniform> z_strides: vec2u; // of a run, and of a row in it
var<uniform> out_stride: u32;
var<uniform> epsilon: f32;
var<uniform> scale: f32;

fn store_gated(row: u32, quad: u32, normed: vec4f, gate: vec4f) {
    var value = normed * (gate * sigmoid(gate));
    @if(WEIGHTED) value *= weight[quad];
    out[row * out_stride + quad] = vec4<Out>(value);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group.x * (THREADS / TEAM) + thread / TEAM;
    let quads = select(0u, (width + 3u) / 4u, row < rows);
    let first = thread % TEAM;
    let z_row = dot(vec2u(row / z_heads, row % z_heads), z_strides);

    // The gates are loaded now, to arrive while the team sums.
    var values: array<vec4f, HELD>;
    var gates: array<vec4f, HELD>;
    @unroll for (var i = 0u; i < HELD; i++) {
        let quad = first + i * TEAM;
        if quad < quads {
            values[i] = x[row * x_stride + quad];
            gates[i] = z[z_row + quad];
        }
    }
    var squares = 0.0;
    @unroll for (var i = 0u; i < HELD; i++) {
        squares += dot(values[i], values[i]);
    }
    for (var quad = first + HELD * TEAM; quad < quads; quad += TEAM) {
        let value = x[row * x_stride + quad];
        squares += dot(value, value);
    }

    let factor = scale * inverse_rms(team_sum(vec4f(squares), thread), width, epsilon).x;
    @unroll for (var i = 0u; i < HELD; i++) {
        let quad = first + i * TEAM;
        if quad < quads {
            store_gated(row, quad, values[i] * factor, gates[i]);
        }
    }
    for (var quad = first + HELD * TEAM; quad < quads; quad += TEAM) {
        store_gated(row, quad, x[row * x_stride + quad] * factor, z[z_row + quad]);
    }
}
