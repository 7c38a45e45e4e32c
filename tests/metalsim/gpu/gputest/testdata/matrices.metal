#include <metal_stdlib>

using namespace metal;

using Operand = simdgroup_matrix<ELEMENT, 8, 8>;

// y = x·wᵀ + 2·I for 16x16 matrices. Each of four SIMD-groups makes a quarter.
kernel void product(device const float* x [[buffer(0)]],
                    device const float* w [[buffer(1)]],
                    device float* y [[buffer(2)]],
                    uint id [[thread_index_in_threadgroup]],
                    uint simdgroup [[simdgroup_index_in_threadgroup]]) {
    threadgroup ELEMENT left[16][16], right[16][16];
    for (uint i = id; i < 256; i += 128) {
        left[i / 16][i % 16] = ELEMENT(x[i]);
        right[i / 16][i % 16] = ELEMENT(w[i]);
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);

    const uint row = simdgroup / 2 * 8;
    const uint column = simdgroup % 2 * 8;
    simdgroup_float8x8 sums(row == column ? 2.0f : 0.0f);
    for (uint inner = 0; inner < 16; inner += 8) {
        Operand a;
        Operand b;
        simdgroup_load(a, &left[row][inner], 16);
        simdgroup_load(b, &right[0][0], 16, ulong2(inner, column), true);
        simdgroup_multiply_accumulate(sums, a, b, sums);
    }
    simdgroup_store(sums, y, 16, ulong2(column, row));
}

// Each lane reports the two elements that it holds of an 8x8 matrix.
kernel void held(device const float* x [[buffer(0)]], device float2* y [[buffer(2)]], uint lane [[thread_index_in_simdgroup]]) {
    simdgroup_float8x8 matrix;
    simdgroup_load(matrix, x);
    y[lane] = float2(matrix.thread_elements()[0], matrix.thread_elements()[1]);
}
