// out = scale · silu(gate) · up, a quad a thread.

import package::lib::numbers::sigmoid;
import package::lib::types::{In, Out};

override THREADS: u32;

var<storage, read> gate: array<vec4<In>>;
var<storage, read> up: array<vec4<In>>;
var<storage, read_write> out: array<vec4<Out>>;

var<uniform> rows: u32;
var<uniform> quads: u32;
var<uniform> gate_stride: u32;
var<uniform> up_stride: u32;
var<uniform> out_stride: u32;
var<uniform> scale: f32;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = id.x / quads;
    let quad = id.x % quads;
    if row < rows {
        let g = vec4f(gate[row * gate_stride + quad]);
        out[row * out_stride + quad] = vec4<Out>(scale * g * sigmoid(g) * vec4f(up[row * up_stride + quad]));
    }
}
