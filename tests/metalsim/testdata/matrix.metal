#include <metal_stdlib>
using namespace metal;

// Gives the first element that each lane holds of the matrix x.
kernel void first_elements(device float* y [[buffer(1)]],
                           device const float* x [[buffer(2)]],
                           uint lane [[thread_index_in_simdgroup]]) {
    simdgroup_float8x8 tile;
    simdgroup_load(tile, x, 8);
    y[lane] = tile.thread_elements()[0];
}
