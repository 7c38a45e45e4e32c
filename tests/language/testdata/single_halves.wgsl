var<storage, read> input: array<f16>;
var<storage, read_write> output: array<f16>;

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) i: u32) {
    output[i] = input[i + 1] * 2;
}
