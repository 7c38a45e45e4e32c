// Tensors of several types, for every way in which they can share slots.
var<storage, read> scales: array<f32>;
var<storage, read_write> pairs: array<vec2i>;
var<storage, read_write> quads: array<vec4f>;
var<storage, read_write> peaks: array<atomic<i32>>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lane: u32) {
    quads[0][lane] *= scales[lane];
    quads[lane + 1] = quads[lane + 1].wzyx + f32(pairs[lane].y);
    pairs[lane].x = -pairs[lane].y;

    let signed = i32(lane) - 2;
    atomicMax(&peaks[0], signed);
    atomicMin(&peaks[1], signed);
    atomicAdd(&peaks[2], signed);
    if lane == 0 { atomicStore(&peaks[3], atomicLoad(&peaks[3]) - 1); }
}
