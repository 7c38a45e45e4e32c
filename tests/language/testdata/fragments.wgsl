override M: u32;
override N: u32;
override K: u32;
override LANES: u32;

alias Left = subgroup_matrix_left<f16, K, M>;
alias Right = subgroup_matrix_right<f16, N, K>;
alias Sum = subgroup_matrix_result<f32, N, M>;

const SIZE = M * N;
const HELD = SIZE / LANES;
const ROW = K / 8;          // vec4u in a row of k
const PADDED = ROW + 1;

var<storage, read> a: array<f16>;           // [M, K]
var<storage, read> b: array<vec4u>;         // [N, K] of f16
var<storage, read> input: array<f32>;       // [M, N]
var<storage, read_write> output: array<f32>;
var<workgroup> tile: array<vec4u, N * PADDED>;
var<workgroup> staged: array<f32, SIZE>;
var<private> filled: Sum;

struct Fills { zeros: array<Sum, 2>, half: Sum }

fn fills() -> Fills { return Fills(array<Sum, 2>(), Sum(0.5)); }

fn accumulate(sum: ptr<function, Sum>, left: Left, right: Right) {
    *sum = subgroupMatrixMultiplyAccumulate(left, right, *sum);
}

// Writes seven matrices, in ways that hold for any layout of the fragments.
@compute @workgroup_size(LANES)
fn main(@builtin(subgroup_invocation_id) lane: u32) {
    for (var i = lane; i < N * ROW; i += LANES) { tile[i / ROW * PADDED + i % ROW] = b[i]; }
    workgroupBarrier();
    var left = subgroupMatrixLoad<Left>(&a, 0, false, K);
    let right = subgroupMatrixLoad<Right>(&tile, 0, true, PADDED);
    let addend = subgroupMatrixLoad<Sum>(&input, 0, false, N);

    let product = subgroupMatrixMultiplyAccumulate(left, right, addend);
    subgroupMatrixStore(&output, 0, product, false, N);

    subgroupMatrixStore(&staged, 0, product, true, M);
    workgroupBarrier();
    for (var i = lane; i < SIZE; i += LANES) { output[SIZE + i] = staged[i]; }

    var sums: array<Sum, 2>;
    for (var step = 0; step < 3; step++) { accumulate(&sums[1], left, subgroupMatrixLoad<Right>(&b, 0, true, ROW)); }
    subgroupMatrixStore(&output, 2 * SIZE, sums[1], false, N);

    @unroll for (var i = 0u; i < HELD; i++) { sums[0][i] += 2 * product[i] + 1; }
    subgroupMatrixStore(&output, 3 * SIZE, sums[0], false, N);

    @unroll for (var i = 0u; i < M * K / LANES; i++) { left[i] = -left[i]; }
    subgroupMatrixStore(&output, 4 * SIZE, subgroupMatrixMultiplyAccumulate(left, right, Sum(input[1])), false, N);

    filled = fills().half;
    for (var i = 0u; i < HELD; i++) {
        filled[i] -= addend[i] + fills().zeros[i % 2][i];
        output[6 * SIZE + lane * HELD + i] = addend[i];
    }
    subgroupMatrixStore(&output, 5 * SIZE, filled, false, N);
}
