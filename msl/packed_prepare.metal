// Rounds the tokens to bfloat, in the order in which packed_matmul.metal loads them, and sums
// each group of 64 inputs. One SIMD-group makes one group of one column.
//
//   table:      [column / 8][group][run of 32 inputs][inner index][column / 2 % 4][fragment][column % 2]
//   group_sums: [column / 8][group][column % 8]
//
// A column is a token. With SPLIT a token has two, and the second holds what rounding took from the first.
// Columns past the last token are left unwritten. They reach only results that are not stored.

#include <metal_stdlib>

using namespace metal;

#ifndef IN_F16
#define IN_F16 0
#endif
#ifndef SPLIT
#define SPLIT 0
#endif

#if IN_F16
using InputPair = half2;
#else
using InputPair = float2;
#endif

#define THREADS 256

constant constexpr uint LANES = 32;
constant constexpr uint TILE_COLUMNS = 8;
constant constexpr uint TOKEN_COLUMNS = 1 + SPLIT;
constant constexpr uint GROUP = 64;

struct Params {
    uint tokens;
    uint groups;
    uint x_stride;  // in fours of inputs
};

// The place within a run's 256 of an even input of the run, for a column of the tile. The next input is 32 further on.
// Weights decide this order: word c of a run holds inputs 4c + (0, 2, 16, 18) and their right neighbours.
uint place_in_run(uint input, uint column) {
    const uint fragment_index = 2 * (input / 16) + input / 2 % 2;
    const uint inner = 2 * (input / 4 % 4);
    return 32 * inner + 8 * (column / 2) + 2 * fragment_index + column % 2;
}

bfloat narrow(float value, uint column) {
    const float rounded = float(bfloat(value));
    return bfloat(column % TOKEN_COLUMNS == 0 ? rounded : value - rounded);
}

[[max_total_threads_per_threadgroup(THREADS)]]
kernel void packed_prepare(constant Params& params [[buffer(0)]],
                           device const InputPair* x [[buffer(1)]],
                           device bfloat* table [[buffer(2)]],
                           device float* group_sums [[buffer(3)]],
                           uint3 position [[threadgroup_position_in_grid]],
                           uint column [[simdgroup_index_in_threadgroup]],
                           uint lane [[thread_index_in_simdgroup]]) {
    const uint group = position.x;
    const uint token = (position.y * TILE_COLUMNS + column) / TOKEN_COLUMNS;
    if (token >= params.tokens) {
        return;
    }
    const float2 pair = float2(x[2 * token * params.x_stride + group * LANES + lane]);
    const bfloat first = narrow(pair.x, column);
    const bfloat second = narrow(pair.y, column);

    const uint tile_group = position.y * params.groups + group;
    const uint input = 2 * lane;
    const uint at = tile_group * GROUP * TILE_COLUMNS + input / 32 * 256 + place_in_run(input % 32, column);
    table[at] = first;
    table[at + 32] = second;

    // The sum is of the rounded values: the product would multiply any difference by 128 scales.
    const float sum = simd_sum(float(first) + float(second));
    if (lane == 0) {
        group_sums[tile_group * TILE_COLUMNS + column] = sum;
    }
}
