// The kernels of the tests of the host's side.
#include <metal_stdlib>
using namespace metal;

struct Params {
    float factor;
    float bias;
};

[[max_total_threads_per_threadgroup(64)]]
kernel void affine(constant Params& params [[buffer(0)]],
                   device float* y [[buffer(1)]],
                   device const float* x [[buffer(2)]],
                   uint i [[thread_position_in_grid]]) {
    y[i] = x[i] * params.factor + params.bias;
}

// Gives the shapes of the grid and of a threadgroup, each as the digits of a number.
kernel void shapes(device float* y [[buffer(1)]],
                   uint3 group [[threadgroup_position_in_grid]],
                   uint3 groups [[threadgroups_per_grid]],
                   uint3 size [[threads_per_threadgroup]],
                   uint index [[thread_index_in_threadgroup]]) {
    if (index == 0 && group.x + group.y + group.z == 0) {
        y[0] = float(groups.x * 100 + groups.y * 10 + groups.z);
        y[1] = float(size.x * 100 + size.y * 10 + size.z);
    }
}

// Needs 4 bytes more than a threadgroup has.
kernel void hoard(device float* y [[buffer(1)]], uint i [[thread_index_in_threadgroup]]) {
    threadgroup float tile[8193];
    tile[i] = y[i];
    y[i] = tile[i];
}
