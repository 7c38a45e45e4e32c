// Every thread reads the same places. Those that it does not reach lie far outside the input.

var<uniform> rounds: u32;
var<uniform> far: u32;

var<storage, read> input: array<u32>;
var<storage, read_write> output: array<u32>;

@compute @workgroup_size(16)
fn main(@builtin(local_invocation_index) thread: u32) {
    var sum = thread;
    for (var round = 0u; round < rounds; round++) {
        workgroupBarrier();
        sum += input[round * far];
    }
    if thread > far {
        sum += input[2u * far];
    }
    output[thread] = sum;
}
