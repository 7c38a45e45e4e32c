// The activations of a matmul, times the weights' factor for each column.

import package::formats::weights::scale_by_columns;
import package::lib::types::In;

override RAGGED: bool; // a kernel's reads can pass the end of a row

var<storage, read> x: array<vec4<In>>;
var<uniform> tokens: u32;
var<uniform> x_quads: u32;
var<uniform> x_stride: u32;

// Inputs 4·quad to 4·quad + 3 of a token, or zeros past the row's end. A token past the last gives the last.
fn load_x(token: u32, quad: u32) -> vec4f {
    @if(RAGGED) let inside = min(quad, x_quads - 1u);
    @else let inside = quad;
    let inputs = scale_by_columns(vec4f(x[min(token, tokens - 1u) * x_stride + inside]), inside);
    @if(RAGGED) return select(vec4f(), inputs, quad < x_quads);
    @else return inputs;
}
