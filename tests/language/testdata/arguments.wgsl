import package::lib::results::{begin, put};

override LARGE: bool;

struct Shape { rows: u32, origin: vec3i, scale: f32 }
struct Wide { w0: vec4i, w1: vec4i, w2: vec4i, w3: vec4i, w4: vec4i, w5: vec4i, w6: vec4i, w7: vec4i }
struct Wider { w8: vec4i, w9: vec4i, w10: vec4i, w11: vec4i, w12: vec4i, w13: vec4i, w14: vec4i, w15: vec4i }

var<uniform> bias: i32;
var<uniform> shape: Shape;
var<uniform> range: vec2f;
var<uniform> wide: Wide;
var<uniform> wider: Wider;
var<storage, read> singles: array<i32>;
var<storage, read> pairs: array<vec2i>;
var<storage, read> quads: array<vec4i>;

fn sum_wide(i: i32) -> i32 {
    let low = wide.w0 + wide.w1 + wide.w2 + wide.w3 + wide.w4 + wide.w5 + wide.w6 + wide.w7;
    let high = wider.w8 + wider.w9 + wider.w10 + wider.w11 + wider.w12 + wider.w13 + wider.w14 + wider.w15;
    return (low - 2 * high)[i];
}

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) thread: u32) {
    let n = i32(thread);
    begin(thread);
    put(bias + i32(shape.rows));
    put(shape.origin[n % 3]);
    put(i32(shape.scale * range.y - range.x));
    put(singles[n]);
    put(pairs[n].y);
    put(quads[n][n % 4]);
    put(i32(arrayLength(&singles) + 100 * arrayLength(&quads)));
    @if(LARGE) { put(sum_wide(n % 4)); }
}
