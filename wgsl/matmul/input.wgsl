// The activations of a matmul, times the weights' factor for each column.

import package::formats::weights::scale_by_columns;
import package::lib::types::In;

override RAGGED: bool; // a kernel's reads can pass the end of a row

var<storage, read> x: array<vec4<In>>;
var<uniform> tokens: u32;
var<uniform> x_quads: u32;
var<uniform> x_stride: u32;

fn nearest_quad(quad: u32) -> u32 {
    @if(RAGGED) return min(quad, x_quads - 1u);
    @else return quad;
}

// Inputs 4·quad to 4·quad + 3 of a token, or zeros past the row's end. A token past the last gives the last.
fn load_unscaled_x(token: u32, quad: u32) -> vec4f {
    let inputs = vec4f(x[min(token, tokens - 1u) * x_stride + nearest_quad(quad)]);
    @if(RAGGED) return select(vec4f(), inputs, quad < x_quads);
    @else return inputs;
}

fn load_x(token: u32, quad: u32) -> vec4f {
    return scale_by_columns(load_unscaled_x(token, quad), nearest_quad(quad));
}
