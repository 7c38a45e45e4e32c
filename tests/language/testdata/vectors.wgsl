import package::lib::results::{begin, put_float};

override HALF: bool;
@if(HALF) alias T = f16;
@else alias T = f32;

var<storage, read> input: array<vec4f>;

fn put_vector(v: vec3<T>) {
    @unroll for (var i = 0; i < 3; i++) { put_float(f32(v[i])); }
}

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) thread: u32) {
    let a = vec3<T>(input[2 * thread].xyz);
    let b = vec3<T>(input[2 * thread + 1].xyz);
    begin(thread);
    put_float(f32(dot(a, b)));
    put_float(f32(length(a)));
    put_float(f32(length(a.x)));
    put_float(f32(distance(a, b)));
    put_vector(cross(a, b));
    put_vector(normalize(a));
    put_float(f32(all(a < b)));
    put_float(f32(any(a < b)));
    put_float(dot(vec2f((a < b).zx), vec2f(2, 1)));
}
