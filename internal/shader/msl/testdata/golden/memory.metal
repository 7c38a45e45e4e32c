#include <metal_stdlib>

using namespace metal;

struct Params {
    float scale;
    packed_uint3 origin;
};

struct Inner {
    bool flag;
    array<float3, 2> values;
};

struct Outer {
    uint count;
    Inner inner;
};

struct Counters {
    atomic_int total;
    atomic_uint bins[4];
};

struct ThreadgroupInner {
    bool flag;
    float3 values[2];
};

struct ThreadgroupOuter {
    uint count;
    ThreadgroupInner inner;
};

inline void store_float3_x2(threadgroup float3* place, array<float3, 2> value) {
    for (uint i = 0u; i < 2u; i++) {
        place[i] = value[i];
    }
}

inline void store_Inner(threadgroup ThreadgroupInner& place, Inner value) {
    place.flag = value.flag;
    store_float3_x2(place.values, value.values);
}

inline void store_Outer(threadgroup ThreadgroupOuter& place, Outer value) {
    place.count = value.count;
    store_Inner(place.inner, value.inner);
}

inline array<float3, 2> load_float3_x2(threadgroup float3* place) {
    array<float3, 2> value;
    for (uint i = 0u; i < 2u; i++) {
        value[i] = place[i];
    }
    return value;
}

inline Inner load_Inner(threadgroup ThreadgroupInner& place) {
    return Inner{place.flag, load_float3_x2(place.values)};
}

inline Outer make(uint i, constant Params& params, device const float4* source) {
    return Outer{i, Inner{i > 1u, array<float3, 2>{source[i].xyz, float3(array<float2, 3>{float2(1.0f, 2.0f), float2(3.0f, 4.0f), float2(5.0f, 6.0f)}[i], params.scale)}}};
}

inline void bump(thread uint& count) {
    count++;
}

inline void forward_(thread Outer& outer) {
    bump(outer.count);
}

inline void halve(thread float& weight) {
    weight /= 2.0f;
}

inline void atomics(
    uint i,
    device atomic_int* signed_total,
    device atomic_uint* unsigned_total,
    threadgroup Counters& counters
) {
    atomic_store_explicit(&counters.total, atomic_load_explicit(&signed_total[i], memory_order_relaxed), memory_order_relaxed);
    atomic_fetch_add_explicit(&counters.bins[i], atomic_fetch_sub_explicit(&unsigned_total[i], 1u, memory_order_relaxed), memory_order_relaxed);
    atomic_fetch_max_explicit(&counters.total, atomic_fetch_min_explicit(&signed_total[i], -1, memory_order_relaxed), memory_order_relaxed);
    atomic_fetch_max_explicit(&counters.bins[0], atomic_fetch_min_explicit(&unsigned_total[i], 1u, memory_order_relaxed), memory_order_relaxed);
    atomic_fetch_and_explicit(&counters.bins[1], atomic_fetch_or_explicit(&unsigned_total[i], 1u, memory_order_relaxed), memory_order_relaxed);
    atomic_fetch_xor_explicit(&counters.bins[2], atomic_exchange_explicit(&unsigned_total[i], 1u, memory_order_relaxed), memory_order_relaxed);
}

[[max_total_threads_per_threadgroup(4)]]
kernel void main_(
    constant Params& params [[buffer(0)]],
    device const float4* source [[buffer(1)]],
    device half2* halves [[buffer(2)]],
    device atomic_int* signed_total [[buffer(3)]],
    device atomic_uint* unsigned_total [[buffer(4)]],
    uint3 local [[thread_position_in_threadgroup]],
    uint i [[thread_index_in_threadgroup]],
    uint3 global [[thread_position_in_grid]],
    uint3 group [[threadgroup_position_in_grid]],
    uint3 groups [[threadgroups_per_grid]]
) {
    threadgroup ThreadgroupOuter tile[2][2];
    threadgroup Counters counters;
    Outer state = {};
    array<float, 3> weights = array<float, 3>{1.0f, 2.0f, 3.0f};
    Outer outer = make(uint3(params.origin)[i] + uint3(params.origin).y + global.x + group[i] + groups.z, params, source);
    array<float, 1000> large = {};
    Outer empty = Outer{};
    forward_(outer);
    bump(empty.count);
    halve(weights[i]);
    large[i] = make(i, params, source).inner.values[i].zyx[i] + source[i][i] + source[i].w + array<float2, 3>{float2(1.0f, 2.0f), float2(3.0f, 4.0f), float2(5.0f, 6.0f)}[i + 1u].x;
    store_Outer(tile[local.x][local.y], outer);
    state = Outer{};
    const uint past = 7u;
    if (past < 2u) {
        state.inner.values[past][past] = source[i].xy[past] + array<float2, 3>{float2(1.0f, 2.0f), float2(3.0f, 4.0f), float2(5.0f, 6.0f)}[past].x;
    }
    if (i > 0u && empty.inner.flag) {
        return;
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
    state.inner = load_Inner(tile[local.y][local.x].inner);
    atomics(i, signed_total, unsigned_total, counters);
    reinterpret_cast<device half*>(&halves[i])[1] = half(large[empty.count] * state.inner.values[1].x * weights[1]);
    threadgroup_barrier(mem_flags::mem_device);
    halves[i] += as_type<half2>(as_type<uint>(halves[0]) + 1u) + half2(3.0h, 2.0h);
}
