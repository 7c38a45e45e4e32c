// The last step of every matmul: y = multiplier · sum + bias.

import package::formats::weights::{scale_by_row, weight_rows};
import package::lib::types::Out;
import package::matmul::input::tokens;

override BIASED: bool;

var<storage, read_write> y: array<Out>;
var<storage, read> bias: array<f32>;
var<uniform> y_stride: u32;
var<uniform> multiplier: f32;

fn output_of(row: u32, sum: f32) -> f32 {
    @if(BIASED) return fma(scale_by_row(sum, row), multiplier, bias[row]);
    @else return scale_by_row(sum, row) * multiplier;
}

// A place past the edge is ignored.
fn store_y(token: u32, row: u32, sum: f32) {
    if token < tokens && row < weight_rows {
        y[token * y_stride + row] = Out(output_of(row, sum));
    }
}
