#include <metal_stdlib>

using namespace metal;

// Writes twelve numbers for each thread, in the order of the grid.
kernel void positions(device uint4* found [[buffer(0)]],
                      uint3 in_grid [[thread_position_in_grid]],
                      uint3 grid [[threads_per_grid]],
                      uint3 group [[threadgroup_position_in_grid]],
                      ushort3 in_group [[thread_position_in_threadgroup]],
                      uint3 groups [[threadgroups_per_grid]],
                      uint index [[thread_index_in_threadgroup]],
                      ushort lane [[thread_index_in_simdgroup]],
                      uint simdgroup [[simdgroup_index_in_threadgroup]],
                      uint simdgroups [[simdgroups_per_threadgroup]],
                      uint width [[threads_per_simdgroup]]) {
    device uint4* own = found + 3 * ((in_grid.z * grid.y + in_grid.y) * grid.x + in_grid.x);
    own[0] = uint4(group, uint(in_group.x));
    own[1] = uint4(uint2(in_group.yz), index, lane);
    own[2] = uint4(simdgroup, simdgroups, width, 100 * groups.x + 10 * groups.y + groups.z);
}

// Lists the threads in the order in which they run.
kernel void turns(device atomic_uint* count [[buffer(0)]],
                  device uint* order [[buffer(1)]],
                  uint id [[thread_position_in_grid]]) {
    order[atomic_fetch_add_explicit(count, 1, memory_order_relaxed)] = id;
}

// Reads what the threadgroup before this one wrote.
kernel void leftovers(device float2* found [[buffer(0)]], uint group [[threadgroup_position_in_grid]]) {
    threadgroup float wide;
    threadgroup half narrow[3];
    found[group] = float2(wide, narrow[2]);
    wide = 1.0f;
    narrow[2] = 1.0h;
}

kernel void atomics(device atomic_int* totals [[buffer(0)]], uint id [[thread_index_in_threadgroup]]) {
    threadgroup atomic_int sum;
    const int own = int(id);
    if (id == 0) {
        atomic_store_explicit(&sum, 0, memory_order_relaxed);
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);

    atomic_fetch_add_explicit(&sum, own, memory_order_relaxed);
    atomic_fetch_sub_explicit(&totals[0], 1, memory_order_relaxed);
    atomic_fetch_min_explicit(&totals[1], own - 5, memory_order_relaxed);
    atomic_fetch_max_explicit(&totals[2], own - 5, memory_order_relaxed);
    atomic_fetch_and_explicit(&totals[3], ~(own & 0xff), memory_order_relaxed);
    atomic_fetch_or_explicit(&totals[4], own, memory_order_relaxed);
    atomic_fetch_xor_explicit(&totals[5], int(id < 3), memory_order_relaxed);
    int seen = 0;
    while (!atomic_compare_exchange_weak_explicit(&totals[6], &seen, seen + 1, memory_order_relaxed,
                                                  memory_order_relaxed)) {
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);

    atomic_exchange_explicit(&totals[7], atomic_load_explicit(&sum, memory_order_relaxed), memory_order_relaxed);
}
