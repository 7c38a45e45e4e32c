#include <metal_stdlib>

using namespace metal;

struct Params {
    packed_uint3 origin;
    float gain;
};

inline int to_int(float x) {
    return int(min(max(x, -2.1474836e+09f), 2.1474835e+09f));
}

inline float4 scaled(uint i, constant Params& params, device const float* scales, device const half4* halves) {
    return float4(halves[uint3(params.origin).y + i]) * scales[i] * params.gain;
}

[[max_total_threads_per_threadgroup(8)]]
kernel void main_(
    constant Params& params [[buffer(0)]],
    device const float* scales [[buffer(1)]],
    device const half4* halves [[buffer(2)]],
    device float4* quads [[buffer(3)]],
    device atomic_int* peak [[buffer(4)]],
    uint lane [[thread_index_in_threadgroup]]
) {
    quads[lane] = scaled(lane, params, scales, halves);
    reinterpret_cast<device float*>(&quads[8])[lane % 4u] += 1.0f;
    atomic_fetch_max_explicit(&peak[0], to_int(quads[lane].x), memory_order_relaxed);
}
