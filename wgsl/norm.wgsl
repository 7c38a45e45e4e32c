// The row op: x += residual, then out = scale · rms(x) · weight. Either half may be absent. A team takes one row.

import package::lib::team::{TEAM, THREADS, team_sum};
import package::lib::types::Out;

override ADDS: bool;
override NORMS: bool;
override WEIGHTED: bool;
override HELD: u32; // quads that a thread keeps in registers; it reads those of a longer row twice

@if(ADDS) var<storage, read_write> x: array<vec4f>;
@else var<storage, read> x: array<vec4f>;
var<storage, read> residual: array<vec4f>;
var<storage, read> weight: array<vec4f>;
var<storage, read_write> out: array<vec4<Out>>;

var<uniform> rows: u32;
var<uniform> width: u32; // the rest of a last quad is zero
var<uniform> x_stride: u32;
var<uniform> residual_stride: u32;
var<uniform> out_stride: u32;
var<uniform> epsilon: f32;
var<uniform> scale: f32;

fn summed(row: u32, quad: u32) -> vec4f {
    @if(ADDS) return x[row * x_stride + quad] + residual[row * residual_stride + quad];
    @else return x[row * x_stride + quad];
}

fn weighted(value: vec4f, quad: u32) -> vec4f {
    @if(WEIGHTED) return value * weight[quad];
    @else return value;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group.x * (THREADS / TEAM) + thread / TEAM;
    let quads = select(0u, (width + 3u) / 4u, row < rows);
    let first = thread % TEAM;

    var held: array<vec4f, HELD>;
    @unroll for (var i = 0u; i < HELD; i++) {
        if first + i * TEAM < quads {
            held[i] = summed(row, first + i * TEAM);
        }
    }
    var squares = 0.0;
    @unroll for (var i = 0u; i < HELD; i++) {
        let quad = first + i * TEAM;
        if quad < quads {
            let value = held[i];
            squares += dot(value, value);
            held[i] = weighted(value, quad);
            @if(ADDS) x[row * x_stride + quad] = value;
        }
    }
    for (var quad = first + HELD * TEAM; quad < quads; quad += TEAM) {
        let value = summed(row, quad);
        squares += dot(value, value);
        @if(ADDS) x[row * x_stride + quad] = value;
    }

    @if(NORMS) {
        let factor = scale * inverseSqrt(team_sum(vec4f(squares), thread).x / f32(width) + epsilon);
        @unroll for (var i = 0u; i < HELD; i++) {
            if first + i * TEAM < quads {
                out[row * out_stride + first + i * TEAM] = vec4<Out>(held[i] * factor);
            }
        }
        for (var quad = first + HELD * TEAM; quad < quads; quad += TEAM) {
            out[row * out_stride + quad] = vec4<Out>(weighted(x[row * x_stride + quad], quad) * factor);
        }
    }
}
