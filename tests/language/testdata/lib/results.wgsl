// Each thread of a test writes a row of results, in order.
override RESULTS: u32;

var<storage, read_write> output: array<u32>;
var<private> next: u32;

fn begin(thread: u32) { next = thread * RESULTS; }

fn put_bits(bits: u32) {
    output[next] = bits;
    next++;
}

fn put(x: i32) { put_bits(bitcast<u32>(x)); }

fn put_float(x: f32) { put_bits(bitcast<u32>(x)); }
