// Finds the fragment layouts, which Metal does not promise. One SIMD-group loads matrices whose
// elements are their own row-major indices, and each lane reports the two that it holds:
// [left, right, result][lane][element], each part PART floats long.

#include <metal_stdlib>

using namespace metal;

// The operands' element type. The result's is always float.
#ifndef BFLOAT
#define BFLOAT 0
#endif

#if BFLOAT
using Element = bfloat;
using Operand = simdgroup_bfloat8x8;
#else
using Element = half;
using Operand = simdgroup_half8x8;
#endif

#define LANES 32

constant constexpr uint SIDE = 8;
constant constexpr uint PART = 256;

[[max_total_threads_per_threadgroup(LANES)]]
kernel void probe(device float* held [[buffer(1)]], uint lane [[thread_index_in_threadgroup]]) {
    threadgroup Element indices[SIDE * SIDE];
    threadgroup Element identity[SIDE * SIDE];
    for (uint i = lane; i < SIDE * SIDE; i += LANES) {
        indices[i] = Element(float(i));
        identity[i] = Element(i / SIDE == i % SIDE ? 1.0f : 0.0f);
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);

    // Metal has one type for both operands. The result is taken from a real product, since that is what kernels read.
    Operand operand;
    Operand one;
    simdgroup_load(operand, &indices[0], SIDE);
    simdgroup_load(one, &identity[0], SIDE);
    simdgroup_float8x8 result = make_filled_simdgroup_matrix<float, 8, 8>(0.0f);
    simdgroup_multiply_accumulate(result, operand, one, result);

    for (uint element = 0; element < 2; element++) {
        const uint at = 2 * lane + element;
        held[at] = float(operand.thread_elements()[element]);
        held[PART + at] = float(operand.thread_elements()[element]);
        held[2 * PART + at] = result.thread_elements()[element];
    }
}
