// The result of the variants that write it in quads.

import package::attention::common::{GATED, gate_strides, out_strides};
import package::lib::numbers::sigmoid;
import package::lib::types::Out;

var<storage, read> gate: array<vec4f>;
var<storage, read_write> out: array<vec4<Out>>;

// A row is (sequence, query, head).
fn store_quad(row: vec3u, quad: u32, value: vec4f) {
    @if(GATED) let gated = value * sigmoid(gate[dot(row, gate_strides) + quad]);
    @else let gated = value;
    out[dot(row, out_strides) + quad] = vec4<Out>(gated);
}
