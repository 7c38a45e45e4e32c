#include <metal_stdlib>

using namespace metal;

struct Params {
    packed_uint2 size;
    float scale;
    int shift;
};

inline uint to_uint(float x) {
    return uint(min(max(x, 0.0f), 4.294967e+09f));
}

inline uint safe_extract_bits(uint word, uint offset, uint count) {
    const uint start = min(offset, 32u);
    return extract_bits(word, start, min(count, 32u - start));
}

inline uint safe_insert_bits(uint word, uint field, uint offset, uint count) {
    const uint start = min(offset, 32u);
    return insert_bits(word, field, start, min(count, 32u - start));
}

inline uint args(uint step_1) {
    return step_1 + 1u;
}

[[max_total_threads_per_threadgroup(1)]]
kernel void start(
    constant Params& params [[buffer(0)]],
    device uint* out [[buffer(1)]],
    uint lane [[thread_index_in_threadgroup]],
    uint3 group [[threadgroup_position_in_grid]]
) {
    float lowest = -3.4028234663852886e+38f;
    const uint a = uint2(params.size).x;
    const uint b = uint2(params.size)[lane + 1u];
    {
        const uint a_2 = a + 1u;
        out[group.x] = args(a_2);
    }
    out[1] = (a + b) * (b - (a - 1u)) / max(b / max(a, 1u), 1u);
    out[2] = ((a << 4u) | (b & 0xffu)) ^ (a >> 1u);
    out[3] = select(0u, 1u, all(bool2(a < b, b > a))) + uint(a < (b >> 1u) || (a == 3u && !(b < a)));
    out[int(uint(params.shift) + 6u)] = as_type<uint>(int(-(-uint(params.shift)) - uint(-2147483647 - 1)));
    out[5] = as_type<uint>(min(lowest, 1e-45f));
    out[6] = to_uint(dot(float2(uint2(params.size)) * params.scale, 2.0f - float2(1.5f, -1000.0f) * params.scale));
    out[7] = safe_extract_bits(~a, 4u * b, 16u) + extract_bits(b, 1u, 2u) + safe_insert_bits(0u, a, 4u * b + 3u, 8u);
}
