// Copies a tensor, 16 bytes for each thread.

override THREADS: u32;

var<storage, read> x: array<vec4f>;
var<storage, read_write> y: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = x[id.x];
}
