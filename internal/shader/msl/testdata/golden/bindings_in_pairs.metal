#include <metal_stdlib>

using namespace metal;

struct Params {
    packed_uint3 origin;
    float gain;
    uint scales_offset;
    uint halves_offset;
    uint quads_offset;
    uint peak_offset;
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
    device const uchar* buffer1 [[buffer(1)]],
    device uchar* buffer2 [[buffer(2)]],
    uint lane [[thread_index_in_threadgroup]]
) {
    device const float* scales = reinterpret_cast<device const float*>(buffer1 + params.scales_offset);
    device const half4* halves = reinterpret_cast<device const half4*>(buffer1 + params.halves_offset);
    device float4* quads = reinterpret_cast<device float4*>(buffer2 + params.quads_offset);
    device atomic_int* peak = reinterpret_cast<device atomic_int*>(buffer2 + params.peak_offset);
    quads[lane] = scaled(lane, params, scales, halves);
    reinterpret_cast<device float*>(&quads[8])[lane % 4u] += 1.0f;
    atomic_fetch_max_explicit(&peak[0], to_int(quads[lane].x), memory_order_relaxed);
}
