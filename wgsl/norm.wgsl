// The row op: x += gate · layer_scale · (residual + bias), then out = scale · (rms(x) · weight · (1 + scales) + shifts).
// Either half may be absent, and so may any vector. A team takes one row.

import package::lib::numbers::inverse_rms;
import package::lib::team::{TEAM, THREADS, team_sum};
import package::lib::types::Out;

override ADDS: bool;
override NORMS: bool;
override WEIGHTED: bool;
override BIASED: bool;
override LAYER_SCALED: bool;
override GATED: bool;
override SCALED: bool;
override SHIFTED: bool;
override INDEXED: bool;
override HELD: u32; // quads that a thread keeps in registers; it reads those of a longer row twice

@if(ADDS) var<storage, read_write> x: array<vec4f>;
@else var<storage, read> x: array<vec4f>;
var<storage, read> residual: array<vec4f>;
var<storage, read> weight: array<vec4f>;
var<storage, read> bias: array<vec4f>;
var<storage, read> layer_scale: array<vec4f>;
var<storage, read> gates: array<vec4f>;
var<storage, read> scales: array<vec4f>;
var<storage, read> shifts: array<vec4f>;
var<storage, read> indices: array<u32>;
var<storage, read_write> out: array<vec4<Out>>;

var<uniform> rows: u32;
var<uniform> width: u32; // the rest of a last quad is zero
var<uniform> x_stride: u32;
var<uniform> residual_stride: u32;
var<uniform> out_stride: u32;
var<uniform> epsilon: f32;
var<uniform> scale: f32;
var<uniform> index_stride: u32;
var<uniform> nan: f32;

// The (last index, stride) of each table. One that all rows share takes any index, and has no stride.
var<uniform> gate_table: vec2u;
var<uniform> scale_table: vec2u;
var<uniform> shift_table: vec2u;

fn table_start(table: vec2u, index: u32) -> u32 {
    return min(index, table.x) * table.y;
}

fn checked(entry: vec4f, table: vec2u, index: u32) -> vec4f {
    @if(INDEXED) return select(entry, vec4f(nan), index > table.x);
    @else return entry;
}

fn branch(row: u32, index: u32, quad: u32) -> vec4f {
    var value = residual[row * residual_stride + quad];
    @if(BIASED) value += bias[quad];
    @if(LAYER_SCALED) value *= layer_scale[quad];
    @if(GATED) value *= checked(gates[table_start(gate_table, index) + quad], gate_table, index);
    return value;
}

fn summed(row: u32, index: u32, quad: u32) -> vec4f {
    @if(ADDS) return x[row * x_stride + quad] + branch(row, index, quad);
    @else return x[row * x_stride + quad];
}

fn weighted(value: vec4f, quad: u32) -> vec4f {
    @if(WEIGHTED) return value * weight[quad];
    @else return value;
}

fn modulated(normed: vec4f, index: u32, quad: u32) -> vec4f {
    var value = normed;
    @if(SCALED) value *= 1.0 + checked(scales[table_start(scale_table, index) + quad], scale_table, index);
    @if(SHIFTED) value += scale * checked(shifts[table_start(shift_table, index) + quad], shift_table, index);
    return value;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group.x * (THREADS / TEAM) + thread / TEAM;
    let quads = select(0u, (width + 3u) / 4u, row < rows);
    let first = thread % TEAM;
    @if(INDEXED) let index = indices[min(row, rows - 1u) * index_stride];
    @else let index = 0u;

    var held: array<vec4f, HELD>;
    @unroll for (var i = 0u; i < HELD; i++) {
        if first + i * TEAM < quads {
            held[i] = summed(row, index, first + i * TEAM);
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
        let value = summed(row, index, quad);
        squares += dot(value, value);
        @if(ADDS) x[row * x_stride + quad] = value;
    }

    @if(NORMS) {
        let factor = scale * inverse_rms(team_sum(vec4f(squares), thread), width, epsilon).x;
        @unroll for (var i = 0u; i < HELD; i++) {
            if first + i * TEAM < quads {
                out[row * out_stride + first + i * TEAM] = vec4<Out>(modulated(held[i] * factor, index, first + i * TEAM));
            }
        }
        for (var quad = first + HELD * TEAM; quad < quads; quad += TEAM) {
            out[row * out_stride + quad] = vec4<Out>(modulated(weighted(x[row * x_stride + quad], quad) * factor, index, quad));
        }
    }
}
