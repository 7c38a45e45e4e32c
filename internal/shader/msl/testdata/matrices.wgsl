// Subgroup matrices in every place that can hold one, from and to arrays of other element types.
alias Left = subgroup_matrix_left<f16, 8, 8>;
alias Right = subgroup_matrix_right<f16, 8, 8>;
alias Sum = subgroup_matrix_result<f32, 8, 8>;

struct Sums { parts: array<Sum, 2>, scale: f32 }

var<uniform> stride: u32;
var<storage, read> a: array<f16>;
var<storage, read> b: array<vec4u>;
var<storage, read_write> c: array<f32>;
var<workgroup> tiles: array<array<vec4u, 64>, 2>;
var<workgroup> staged: array<f16, 128>;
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
    right[1] = left[0] + subgroupMatrixLoad<Right>(&b, 1, true, stride + 1)[i % 2];

    var sums = fresh();
    sums.parts[1] = Sum(c[0]);
    accumulate(&sums.parts[1], left, right);
    carried[0] *= fresh().parts[0][1];
    subgroupMatrixStore(&staged, 0, carried, true, stride);
    subgroupMatrixStore(&c, 8, sums.parts[1], false, stride);
}
