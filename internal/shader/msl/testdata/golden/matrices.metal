#include <metal_stdlib>

using namespace metal;

struct Params {
    uint stride;
};

struct Sums {
    array<simdgroup_float8x8, 2> parts;
    float scale;
};

inline array<simdgroup_float8x8, 2> zero_float8x8_x2() {
    array<simdgroup_float8x8, 2> value;
    for (uint i = 0u; i < 2u; i++) {
        value[i] = make_filled_simdgroup_matrix<float, 8, 8>(0.0f);
    }
    return value;
}

inline Sums zero_Sums() {
    return Sums{zero_float8x8_x2(), 0.0f};
}

inline simdgroup_float8x8 multiply_accumulate(simdgroup_half8x8 left, simdgroup_half8x8 right, simdgroup_float8x8 sum) {
    simdgroup_float8x8 result;
    simdgroup_multiply_accumulate(result, left, right, sum);
    return result;
}

inline simdgroup_half8x8 load_device_rows(device const half* start, uint stride) {
    simdgroup_half8x8 result;
    simdgroup_load(result, start, stride);
    return result;
}

inline simdgroup_half8x8 load_threadgroup_columns(threadgroup const half* start, uint stride) {
    simdgroup_half8x8 result;
    simdgroup_load(result, start, stride, ulong2(0, 0), true);
    return result;
}

inline simdgroup_half8x8 load_device_columns(device const half* start, uint stride) {
    simdgroup_half8x8 result;
    simdgroup_load(result, start, stride, ulong2(0, 0), true);
    return result;
}

inline Sums fresh() {
    return zero_Sums();
}

inline void accumulate(thread simdgroup_float8x8& sum, simdgroup_half8x8 left, simdgroup_half8x8 right) {
    sum = multiply_accumulate(left, right, sum);
}

[[max_total_threads_per_threadgroup(32)]]
kernel void main_(
    constant Params& params [[buffer(0)]],
    device const half* a [[buffer(1)]],
    device const uint4* b [[buffer(2)]],
    device float* c [[buffer(3)]],
    uint i [[thread_index_in_threadgroup]]
) {
    threadgroup uint4 tiles[2][64];
    threadgroup half staged[128];
    simdgroup_float8x8 carried = make_filled_simdgroup_matrix<float, 8, 8>(0.0f);
    tiles[1][i] = b[i];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    simdgroup_half8x8 left = load_device_rows(&a[0], params.stride);
    simdgroup_half8x8 right = load_threadgroup_columns(reinterpret_cast<threadgroup half*>(&tiles[1][2u * i]), 24u);
    right.thread_elements()[1] = left.thread_elements()[0] + load_device_columns(reinterpret_cast<device const half*>(&b[1]), (params.stride + 1u) * 8u).thread_elements()[i % 2u];
    Sums sums = fresh();
    sums.parts[1] = make_filled_simdgroup_matrix<float, 8, 8>(c[0]);
    accumulate(sums.parts[1], left, right);
    carried.thread_elements()[0] *= fresh().parts[0].thread_elements()[1];
    simdgroup_store(carried, reinterpret_cast<threadgroup float*>(&staged[0]), params.stride / 2u, ulong2(0, 0), true);
    simdgroup_store(sums.parts[1], &c[8], params.stride, ulong2(0, 0), false);
}
