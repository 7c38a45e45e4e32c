// Each kernel has a fault on the line that its name marks, if `planted` is 1, and none if it is 0.

#include <metal_stdlib>

using namespace metal;

#define KERNEL(name)                                                                            \
    kernel void name(constant uint& planted [[buffer(0)]], device float* y [[buffer(1)]],       \
                     device const float* x [[buffer(2)]], uint id [[thread_index_in_threadgroup]])

constant uint TABLE[4] = {2, 3, 5, 7};

float pick(thread const float* values, uint i) {
    return values[i];  // thread_pointer
}

void put(threadgroup float* values, uint i) {
    values[i] = 1.0f;  // threadgroup_pointer
}

uint look_up(constant uint* table, uint i) {
    return table[i];  // constant_table
}

KERNEL(write_after) {
    y[id + planted] = 1.0f;  // write_after
}

KERNEL(read_before) {
    y[id] = x[int(id) - int(planted)];  // read_before
}

KERNEL(index_wraps) {
    y[id] = x[id - planted];  // index_wraps
}

KERNEL(vector_straddles_the_end) {
    y[id] = float3(*reinterpret_cast<device const packed_float3*>(x + 61 + planted)).z;  // vector_straddles_the_end
}

KERNEL(past_the_bytes) {
    y[id] = float((&planted)[planted]);  // past_the_bytes
}

KERNEL(constant_table) {
    y[id] = float(look_up(TABLE, id % 4 + planted));
}

KERNEL(threadgroup_index) {
    threadgroup float tile[64];
    tile[id + planted] = 1.0f;  // threadgroup_index
}

KERNEL(threadgroup_pointer) {
    threadgroup float tile[64];
    put(tile, id + planted);
}

KERNEL(thread_index) {
    array<array<float, 4>, 2> rows = {};
    y[id] = rows[0][id % 4 + planted];  // thread_index
}

KERNEL(thread_pointer) {
    float values[4] = {x[0], x[1], x[2], x[3]};
    y[id] = pick(values, id % 4 + planted);
}

KERNEL(misaligned_vector) {
    const float4 four = *reinterpret_cast<device const float4*>(x + planted);  // misaligned_vector
    y[id] = four.x + four.w;
}

KERNEL(atomic_overrun) {
    atomic_fetch_add_explicit(reinterpret_cast<device atomic_uint*>(y) + id + planted, 1, memory_order_relaxed);  // atomic_overrun
}

KERNEL(skipped_barrier) {
    if (id < 64 - planted) {
        threadgroup_barrier(mem_flags::mem_none);  // skipped_barrier
    }
}

KERNEL(two_barriers) {
    if (id >= 32 * planted) {
        threadgroup_barrier(mem_flags::mem_none);
    } else {
        threadgroup_barrier(mem_flags::mem_none);  // two_barriers
    }
}

KERNEL(skipped_simdgroup_barrier) {
    if (id % 32 >= planted) {
        simdgroup_barrier(mem_flags::mem_none);  // skipped_simdgroup_barrier
    }
}

KERNEL(missing_barrier) {
    threadgroup float tile[64];
    tile[id] = x[id];
    if (planted == 0) {
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    y[id] = tile[id - id % 2];  // missing_barrier
}

KERNEL(barrier_without_the_flag) {
    threadgroup float tile[64];
    tile[id] = x[id];
    threadgroup_barrier(planted == 0 ? mem_flags::mem_device | mem_flags::mem_threadgroup : mem_flags::mem_device);
    y[id] = tile[63 - id];  // barrier_without_the_flag
}

KERNEL(barrier_too_narrow) {
    threadgroup float tile[64];
    tile[id] = x[id];
    simdgroup_barrier(mem_flags::mem_threadgroup);
    y[id] = tile[id - id % (32 + 32 * planted)];  // barrier_too_narrow
}

KERNEL(overwrite_while_read) {
    threadgroup uchar flags[64];
    flags[id] = uchar(id);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    y[id] = float(flags[63]);
    if (planted == 0) {
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    flags[id] = 0;  // overwrite_while_read
}

KERNEL(divergent_product) {
    simdgroup_float8x8 matrix = make_filled_simdgroup_matrix<float, 8, 8>(1.0f);
    if (id >= planted) {
        simdgroup_multiply(matrix, matrix, matrix);  // divergent_product
    }
    simdgroup_store(matrix, y);
}

KERNEL(matrix_address_per_lane) {
    simdgroup_float8x8 matrix;
    simdgroup_load(matrix, x + planted * (id % 2), 4);  // matrix_address_per_lane
}

KERNEL(matrix_overrun) {
    simdgroup_store(simdgroup_float8x8(1.0f), y, 8 + planted);  // matrix_overrun
}

KERNEL(shuffle_distance_per_lane) {
    y[id] = simd_shuffle_down(x[id], ushort(1 + planted * id));  // shuffle_distance_per_lane
}

KERNEL(signed_overflow) {
    y[id] = float(INT_MAX + int(planted));  // signed_overflow
}

KERNEL(division_by_zero) {
    y[id] = float(id / (1 - planted));  // division_by_zero
}

KERNEL(negative_remainder) {
    y[id] = float(-int(planted) % 3);  // negative_remainder
}

KERNEL(bit_field) {
    y[id] = float(extract_bits(id, 30, 2 + planted));  // bit_field
}

KERNEL(endless) {
    while (atomic_load_explicit(reinterpret_cast<device atomic_uint*>(y), memory_order_relaxed) < planted) {
    }
}
