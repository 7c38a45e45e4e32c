// Finds the fragment layouts. One subgroup loads matrices whose elements are their own
// row-major indices, and each lane reports what it holds: [left, right, result][lane][element].

import package::lib::fragment::{FRAGMENT_K, FRAGMENT_M, FRAGMENT_N, Left, Result, Right, SUBGROUP};

const SIZE = 256u; // of the largest matrix that a layout can describe

var<storage, read_write> held: array<f32>;

var<workgroup> halves: array<f16, SIZE>;
var<workgroup> floats: array<f32, SIZE>;

@compute @workgroup_size(SUBGROUP)
fn main(@builtin(local_invocation_index) lane: u32) {
    for (var i = lane; i < SIZE; i += SUBGROUP) {
        halves[i] = f16(i);
        floats[i] = f32(i);
    }
    workgroupBarrier();
    let left = subgroupMatrixLoad<Left>(&halves, 0u, false, FRAGMENT_K);
    let right = subgroupMatrixLoad<Right>(&halves, 0u, false, FRAGMENT_N);
    let result = subgroupMatrixLoad<Result>(&floats, 0u, false, FRAGMENT_N);

    const LEFT_LENGTH = FRAGMENT_M * FRAGMENT_K / SUBGROUP;
    @unroll for (var i = 0u; i < LEFT_LENGTH; i++) {
        held[lane * LEFT_LENGTH + i] = f32(left[i]);
    }
    const RIGHT_LENGTH = FRAGMENT_K * FRAGMENT_N / SUBGROUP;
    @unroll for (var i = 0u; i < RIGHT_LENGTH; i++) {
        held[SIZE + lane * RIGHT_LENGTH + i] = f32(right[i]);
    }
    const RESULT_LENGTH = FRAGMENT_M * FRAGMENT_N / SUBGROUP;
    @unroll for (var i = 0u; i < RESULT_LENGTH; i++) {
        held[2u * SIZE + lane * RESULT_LENGTH + i] = result[i];
    }
}
