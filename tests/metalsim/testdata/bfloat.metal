#include <metal_stdlib>
using namespace metal;

kernel void narrow(device float* y [[buffer(1)]], uint i [[thread_position_in_grid]]) {
    y[i] = float(bfloat(y[i]));
}
