// y = softmax(scale · x), row by row. One workgroup takes one row.

override THREADS: u32; // a power of two
override SUBGROUP: u32; // the device's subgroup size, or 0 for the portable path

var<uniform> width: u32;
var<uniform> x_stride: u32;
var<uniform> y_stride: u32;
var<uniform> scale: f32;

var<storage, read> x: array<f32>;
var<storage, read_write> y: array<f32>;

// Each subgroup, or else each thread, leaves one partial result here.
const PARTS = THREADS / max(SUBGROUP, 1u);
var<workgroup> parts: array<f32, PARTS>;

const LOWEST = -3.4028234e38;

struct Thread {
    @builtin(local_invocation_index) index: u32,
    @if(SUBGROUP > 0) @builtin(subgroup_id) subgroup: u32,
}

fn combine(a: f32, b: f32, maximum: bool) -> f32 {
    return select(a + b, max(a, b), maximum);
}

// The maximum or the sum of the values of all threads, for each of them.
fn reduce(value: f32, thread: Thread, maximum: bool) -> f32 {
    workgroupBarrier(); // others may still be reading the last result
    @if(SUBGROUP > 0) {
        let part = select(subgroupAdd(value), subgroupMax(value), maximum);
        if subgroupElect() {
            parts[thread.subgroup] = part;
        }
    } @else {
        parts[thread.index] = value;
    }
    for (var half = PARTS / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread.index < half {
            parts[thread.index] = combine(parts[thread.index], parts[thread.index + half], maximum);
        }
    }
    workgroupBarrier();
    return parts[0];
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, thread: Thread) {
    let x_row = group.x * x_stride;
    let y_row = group.x * y_stride;

    var top = LOWEST;
    for (var i = thread.index; i < width; i += THREADS) {
        top = max(top, x[x_row + i]);
    }
    top = reduce(top, thread, true);

    // With the maximum taken off, exp cannot overflow.
    var sum = 0.0;
    for (var i = thread.index; i < width; i += THREADS) {
        sum += exp(scale * (x[x_row + i] - top));
    }
    sum = reduce(sum, thread, false);

    // The sum is 0 if the whole row is masked. max(sum, 1.0) would hide a NaN.
    let divisor = select(sum, 1.0, sum == 0.0);
    for (var i = thread.index; i < width; i += THREADS) {
        y[y_row + i] = exp(scale * (x[x_row + i] - top)) / divisor;
    }
}
