// slot = max(slot, the largest magnitude in x). Magnitudes are compared by their bits, which
// puts a NaN above infinity whatever the device makes of either. Rows are whole vectors.

override THREADS: u32;
override LOADS: u32; // vectors that a thread has under way
override IN_F16: bool;

const INFINITY = 0x7f800000u;
const QUIET_NAN = 0x7fc00000u;
const F16_INFINITY = 0x7c00u;
const F16_LEAST_NORMAL = 0x0400u;

var<storage, read> x: array<vec4u>;
var<storage, read_write> slot: array<atomic<i32>>; // signed, so that a negative value gives way

var<uniform> count: u32;
var<uniform> row_length: u32;
var<uniform> row_stride: u32;

var<workgroup> group_peak: atomic<u32>;

fn magnitudes(words: vec4u) -> vec4u {
    @if(IN_F16) return max(words & vec4u(0x7fffu), (words >> vec4u(16u)) & vec4u(0x7fffu));
    @else return words & vec4u(0x7fffffffu);
}

// A magnitude's bits in f32. A conversion could flush a subnormal, or lose a NaN.
fn widened(bits: u32) -> u32 {
    @if(IN_F16) {
        let subnormal = bitcast<u32>(f32(bits) * 0x1p-24f);
        let bias = select(112u << 23u, 224u << 23u, bits >= F16_INFINITY);
        return select((bits << 13u) + bias, subnormal, bits < F16_LEAST_NORMAL);
    } @else {
        return bits;
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    if thread == 0u {
        atomicStore(&group_peak, 0u);
    }
    workgroupBarrier();

    var peaks = vec4u();
    for (var first = group.x * THREADS * LOADS; first < count; first += groups.x * THREADS * LOADS) {
        @unroll for (var i = 0u; i < LOADS; i++) {
            let at = min(first + i * THREADS + thread, count - 1u);
            peaks = max(peaks, magnitudes(x[at / row_length * row_stride + at % row_length]));
        }
    }
    atomicMax(&group_peak, max(max(peaks.x, peaks.y), max(peaks.z, peaks.w)));
    workgroupBarrier();

    if thread == 0u {
        let peak = widened(atomicLoad(&group_peak));
        atomicMax(&slot[0], i32(select(peak, QUIET_NAN, peak > INFINITY)));
    }
}
