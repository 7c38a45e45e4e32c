// Tensors of several types, for every way in which they can share bindings.
var<uniform> origin: vec3u;
var<uniform> gain: f32;
var<storage, read> scales: array<f32>;
var<storage, read> halves: array<vec4<f16>>;
var<storage, read_write> quads: array<vec4f>;
var<storage, read_write> peak: array<atomic<i32>>;

fn scaled(i: u32) -> vec4f { return vec4f(halves[origin.y + i]) * scales[i] * gain; }

@compute @workgroup_size(4, 2)
fn main(@builtin(local_invocation_index) lane: u32) {
    quads[lane] = scaled(lane);
    quads[8][lane % 4] += 1;
    atomicMax(&peak[0], i32(quads[lane].x));
}
