// Subgroup matrices, beside the accesses that the Vulkan memory model changes.
alias Left = subgroup_matrix_left<f16, 16, 16>;
alias Right = subgroup_matrix_right<f16, 8, 16>;
alias Sum = subgroup_matrix_result<f32, 8, 16>;

struct Sums { parts: array<Sum, 2>, scale: f32 }

var<uniform> stride: u32;
var<storage, read> a: array<f16>;
var<storage, read> b: array<vec4u>;
var<storage, read_write> c: array<f32>;
var<storage, read_write> done: array<atomic<u32>>;
var<workgroup> tiles: array<array<vec4u, 64>, 2>;
var<workgroup> staged: array<f32, 128>;
var<private> carried: Sum;

fn accumulate(sum: ptr<function, Sum>, left: Left, right: Right) {
    *sum = subgroupMatrixMultiplyAccumulate(left, right, *sum);
}

fn fresh() -> Sums { return Sums(); }

@compute @workgroup_size(32)
fn main(@builtin(local_invocation_index) i: u32) {
    tiles[1][i] = b[i];
    workgroupBarrier();
    let left = subgroupMatrixLoad<Left>(&a, 0, false, stride);
    var right = subgroupMatrixLoad<Right>(&tiles[1], 2 * i, true, 3);
    right[1] = left[0] + left[i] + right[i];

    var sums: array<Sum, 2>;
    var other = fresh();
    sums[1] = Sum(c[0]);
    other.parts[0] = Sum(1.0);
    accumulate(&sums[1], left, right);
    carried = subgroupMatrixMultiplyAccumulate(Left(), right, other.parts[0]);
    sums[0][2] *= carried[2];
    subgroupMatrixStore(&staged, 0, sums[0], true, 16);
    storageBarrier();
    subgroupMatrixStore(&c, 8, sums[1], false, stride);
    atomicAdd(&done[0], 1);
}
