#include <metal_stdlib>
using namespace metal;

// Fast math assumes that there are no NaNs, and so makes this 0.
kernel void cancel(device float* y [[buffer(1)]], uint i [[thread_position_in_grid]]) {
    const float value = y[i];
    y[i] = value - value;
}
