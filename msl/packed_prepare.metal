// Rounds the tokens to bfloat, in the order in which packed_matmul.metal loads them, and sums
// each group of 64 inputs. One SIMD-group takes one group of one token.
//
//   table:      [token / 8][group][run of 32 inputs][inner index][token / 2 % 4][fragment][token % 2]
//   group_sums: [token / 8][group][token % 8]
//
// Places of tokens past the last are left unwritten. They reach only results that are not stored.

#include <metal_stdlib>

using namespace metal;

#ifndef IN_F16
#define IN_F16 0
#endif

#if IN_F16
using InputPair = half2;
#else
using InputPair = float2;
#endif

#define THREADS 256

constant constexpr uint LANES = 32;
constant constexpr uint TILE_TOKENS = 8;
constant constexpr uint GROUP = 64;

struct Params {
    uint tokens;
    uint groups;
    uint x_stride;  // in fours of inputs
};

// The place within a run's 256 of an even input of the run, for a token of the tile. The next input is 32 further on.
// Weights decide this order: word c of a run holds inputs 4c + (0, 2, 16, 18) and their right neighbours.
uint place_in_run(uint input, uint token) {
    const uint fragment_index = 2 * (input / 16) + input / 2 % 2;
    const uint inner = 2 * (input / 4 % 4);
    return 32 * inner + 8 * (token / 2) + 2 * fragment_index + token % 2;
}

[[max_total_threads_per_threadgroup(THREADS)]]
kernel void packed_prepare(constant Params& params [[buffer(0)]],
                           device const InputPair* x [[buffer(1)]],
                           device bfloat* table [[buffer(2)]],
                           device float* group_sums [[buffer(3)]],
                           uint3 position [[threadgroup_position_in_grid]],
                           uint token_in_tile [[simdgroup_index_in_threadgroup]],
                           uint lane [[thread_index_in_simdgroup]]) {
    const uint group = position.x;
    const uint token = position.y * TILE_TOKENS + token_in_tile;
    if (token >= params.tokens) {
        return;
    }
    const InputPair pair = x[2 * token * params.x_stride + group * LANES + lane];
    const bfloat first = bfloat(float(pair.x));
    const bfloat second = bfloat(float(pair.y));

    const uint tile_group = position.y * params.groups + group;
    const uint input = 2 * lane;
    const uint at = tile_group * GROUP * TILE_TOKENS + input / 32 * 256 + place_in_run(input % 32, token_in_tile);
    table[at] = first;
    table[at + 32] = second;

    // The sum is of the rounded values: the product would multiply any difference by 128 scales.
    const float sum = simd_sum(float(first) + float(second));
    if (lane == 0) {
        group_sums[tile_group * TILE_TOKENS + token_in_tile] = sum;
    }
}
