// The activations of a matmul, as the caller gave them.

import package::lib::types::In;

override RAGGED: bool; // a kernel's reads can pass the end of a row

var<storage, read> x: array<vec4<In>>;
var<uniform> tokens: u32;
var<uniform> x_quads: u32;
var<uniform> x_stride: u32;

// Inputs 4·quad to 4·quad + 3 of a token, or zeros past the row's end. A token past the last gives the last.
fn load_x(token: u32, quad: u32) -> vec4f {
    let start = min(token, tokens - 1u) * x_stride;
    @if(RAGGED) return select(vec4f(), vec4f(x[start + min(quad, x_quads - 1u)]), quad < x_quads);
    @else return vec4f(x[start + quad]);
}
