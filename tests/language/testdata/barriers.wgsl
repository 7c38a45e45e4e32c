const THREADS = 128u;

var<storage, read> input: array<u32>;
var<storage, read_write> output: array<u32>;
var<workgroup> sums: array<u32, THREADS>;

// A prefix sum in workgroup memory, then reversed in place in the tensor.
@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) i: u32) {
    sums[i] = input[i];
    for (var distance = 1u; distance < THREADS; distance *= 2) {
        workgroupBarrier();
        var addend = 0u;
        if i >= distance { addend = sums[i - distance]; }
        workgroupBarrier();
        sums[i] += addend;
    }
    output[i] = sums[i];
    storageBarrier();
    let mirrored = output[THREADS - 1 - i];
    storageBarrier();
    output[i] = mirrored;
}
