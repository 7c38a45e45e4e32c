import package::lib::results::{begin, put_bits, put_float};

var<storage, read> input: array<u32>;

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) thread: u32) {
    let word = input[thread];
    let pair = unpack2x16float(word);
    let signed = unpack4x8snorm(word);
    let unsigned = unpack4x8unorm(word);
    begin(thread);
    @unroll for (var i = 0; i < 2; i++) {
        put_float(pair[i]);
        put_float(f32(bitcast<vec2<f16>>(word)[i]));
    }
    @unroll for (var i = 0; i < 4; i++) {
        put_float(signed[i] * 127);
        put_float(unsigned[i] * 255);
    }
    put_bits(pack2x16float(pair.yx));
    put_bits(bitcast<u32>(-vec2<f16>(pair)));
    put_bits(bitcast<vec2u>(vec4<f16>(vec4f(pair, pair.yy))).y);
    put_bits(pack4x8snorm(signed * 2));
    put_bits(pack4x8unorm(unsigned * 2));
}
