// The steps that matmul/vector.wgsl takes over from its neighbours: a norm before the product, and SwiGLU and a residual after it.
// The norm's weights go into the inputs. Its factor is known only once all of them have been seen, and goes into the sums.

import package::formats::weights::weight_rows;
import package::lib::numbers::{inverse_rms, sigmoid};
import package::lib::types::Out;
import package::matmul::input::tokens;
import package::matmul::output::{output_of, y, y_stride};

override NORMS: bool;
override NORM_WEIGHTED: bool;
override SWIGLU: bool;
override ACCUMULATES: bool;

var<storage, read> norm_weight: array<vec4f>;
var<uniform> width: u32;
var<uniform> epsilon: f32;
var<uniform> norm_scale: f32;

fn norm_factor(squares: f32) -> f32 {
    return norm_scale * inverse_rms(vec4f(squares), width, epsilon).x;
}

// Only SWIGLU has a second sum, that of the up projection. A place past the edge is ignored.
fn store_fused(token: u32, column: u32, sums: vec2f) {
    let columns = select(weight_rows, weight_rows / 2u, SWIGLU);
    if token < tokens && column < columns {
        var value = output_of(column, sums.x);
        @if(SWIGLU) value *= sigmoid(vec4f(value)).x * output_of(columns + column, sums.y);
        @if(ACCUMULATES) value += y[token * y_stride + column];
        y[token * y_stride + column] = Out(value);
    }
}
