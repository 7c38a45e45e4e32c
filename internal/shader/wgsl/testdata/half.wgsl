// The uses of f16 that kernels depend on for speed, and some others.
var<storage, read> x: array<vec4<f16>>;
var<storage, read_write> y: array<vec4<f16>>;
var<storage, read_write> words: array<vec2u>;

var<workgroup> tile: array<vec4<f16>, 4>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lane: u32) {
    let loaded = x[lane];
    tile[3 - lane] = loaded;
    workgroupBarrier();

    words[lane] = bitcast<vec2u>(tile[lane]);
    y[lane] = vec4<f16>(vec4f(x[lane]) * 0.5);
    y[lane][lane] += tile[lane].z * 2h;
}
