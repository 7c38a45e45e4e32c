var<storage, read> input: array<vec4u>;
var<storage, read_write> output: array<vec4u>;

// Alternates between whole vectors and their components, which a driver must keep in step.
@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) i: u32) {
    output[i] = input[i];
    output[i].z += input[i].y;
    output[i][i % 4] += 1000;
    output[i] = output[i].wzyx;
    output[i].w += input[i][i % 4];
}
