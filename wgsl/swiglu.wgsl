// out = scale · silu(gate) · up, or with SITU its bounded form. A quad a thread.

import package::lib::numbers::sigmoid;
import package::lib::types::{In, Out};

override THREADS: u32;
override SITU: bool;
override GATE_BIASED: bool;
override UP_BIASED: bool;

var<storage, read> gate: array<vec4<In>>;
var<storage, read> up: array<vec4<In>>;
var<storage, read> gate_bias: array<vec4f>;
var<storage, read> up_bias: array<vec4f>;
var<storage, read_write> out: array<vec4<Out>>;

var<uniform> rows: u32;
var<uniform> quads: u32;
var<uniform> gate_stride: u32;
var<uniform> up_stride: u32;
var<uniform> out_stride: u32;
var<uniform> scale: f32;

// limit · tanh(x / limit). A device's own tanh may overflow far from 0 and lose its digits near 0.
// Here exp never has a positive argument, and Taylor's series stands in where 1 − e would cancel.
fn soft_cap(x: vec4f, limit: f32) -> vec4f {
    const SERIES_END = vec4f(0.2);
    let size = abs(x) / limit;
    let e = exp(-2.0 * size);
    let far = select(vec4f(limit), vec4f(-limit), x < vec4f()) * (1.0 - e) / (1.0 + e);
    let square = min(size, SERIES_END) * min(size, SERIES_END);
    let near = x * (1.0 - square * (1.0 / 3.0 - square * (2.0 / 15.0 - square * (17.0 / 315.0))));
    return select(far, near, size < SERIES_END);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x / quads;
    let quad = id.x % quads;
    if row < rows {
        var g = vec4f(gate[row * gate_stride + quad]);
        var u = vec4f(up[row * up_stride + quad]);
        @if(GATE_BIASED) g += gate_bias[quad];
        @if(UP_BIASED) u += up_bias[quad];
        @if(SITU) let product = scale * soft_cap(g, 4.0) * sigmoid(g) * soft_cap(u, 25.0);
        @else let product = scale * g * sigmoid(g) * u;
        out[row * out_stride + quad] = vec4<Out>(product);
    }
}
