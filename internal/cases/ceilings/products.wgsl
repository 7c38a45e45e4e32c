// Multiplies SIDE left fragments with SIDE right ones over and over, without loads. Each subgroup stores the sum of its results.

override SUBGROUP: u32;
override SUBGROUPS: u32;
override SIDE: u32;
override FRAGMENT_M: u32;
override FRAGMENT_N: u32;
override FRAGMENT_K: u32;

alias Left = subgroup_matrix_left<f16, FRAGMENT_K, FRAGMENT_M>;
alias Right = subgroup_matrix_right<f16, FRAGMENT_N, FRAGMENT_K>;
alias Result = subgroup_matrix_result<f32, FRAGMENT_N, FRAGMENT_M>;

var<uniform> rounds: u32;
var<storage, read> lefts: array<vec4<f16>>; // [SIDE · FRAGMENT_M, FRAGMENT_K]
var<storage, read> rights: array<vec4<f16>>; // [SIDE · FRAGMENT_N, FRAGMENT_K]
var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(SUBGROUPS * SUBGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    const STRIDE = FRAGMENT_K / 4u;
    var left: array<Left, SIDE>;
    var right: array<Right, SIDE>;
    @unroll for (var i = 0u; i < SIDE; i++) {
        left[i] = subgroupMatrixLoad<Left>(&lefts, i * FRAGMENT_M * STRIDE, false, STRIDE);
        right[i] = subgroupMatrixLoad<Right>(&rights, i * FRAGMENT_N * STRIDE, true, STRIDE);
    }
    var results: array<Result, SIDE * SIDE>;
    for (var turn = 0u; turn < rounds; turn++) {
        @unroll for (var i = 0u; i < SIDE * SIDE; i++) {
            results[i] = subgroupMatrixMultiplyAccumulate(left[i / SIDE], right[i % SIDE], results[i]);
        }
    }
    var sum = 0.0;
    @unroll for (var i = 0u; i < SIDE * SIDE; i++) {
        @unroll for (var element = 0u; element < FRAGMENT_M * FRAGMENT_N / SUBGROUP; element++) {
            sum += results[i][element];
        }
    }
    sum = subgroupAdd(sum);
    if id.x % SUBGROUP == 0u {
        sums[id.x / SUBGROUP] = sum;
    }
}
