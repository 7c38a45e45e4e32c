// Matmul of a few tokens with 4-bit weights in AF4G64 tiles, which are never dequantised.
//
// The bfloat with the bits 0x4300 + q is exactly 128 + q, so one mask turns two codes into a
// lane's share of the left operand. For each group of 64 inputs, with scale s and bias b:
//
//   y += s · Σ (128 + q)·x + (b − 128·s) · Σ x
//
// A SIMD-group makes 16 outputs for 8 columns of packed_prepare.metal's table, with no threadgroup
// memory and no barrier. The host runs it only where the probe has found Apple's layout.

#include <metal_stdlib>

using namespace metal;

#ifndef OUT_F16
#define OUT_F16 0
#endif
#ifndef BIASED
#define BIASED 0
#endif
#ifndef SPLIT
#define SPLIT 0
#endif

#if OUT_F16
using Output = half;
#else
using Output = float;
#endif

#define THREADS 128

constant constexpr uint TILE_ROWS = 64;
constant constexpr uint SIDE = 8;           // of a fragment
constant constexpr uint ROW_FRAGMENTS = 2;  // of a SIMD-group
constant constexpr uint RUNS = 2;           // of 32 inputs in a group
constant constexpr uint PAIRS = 4;          // lanes that share a row of a fragment, and so words in a run
constant constexpr uint PAIR_TOKENS = 2 - SPLIT;

struct Params {
    uint tokens;
    uint groups;
    uint y_stride;
    float multiplier;
};

// The operand of which this lane holds the two bfloats in a word.
simdgroup_bfloat8x8 operand_from(uint word) {
    const bfloat2 values = as_type<bfloat2>(word);
    simdgroup_bfloat8x8 operand;
    operand.thread_elements()[0] = values.x;
    operand.thread_elements()[1] = values.y;
    return operand;
}

// Adds the products of one run: four fragments of raised codes, by four of tokens.
void multiply_run(thread simdgroup_float8x8& products, uint codes, uint4 inputs) {
#pragma unroll
    for (uint i = 0; i < 4; i++) {
        simdgroup_bfloat8x8 left = operand_from(((codes >> (4 * i)) & 0x000f000fu) | 0x43004300u);
        simdgroup_bfloat8x8 right = operand_from(inputs[i]);
        simdgroup_multiply_accumulate(products, left, right, products);
    }
}

// Adds one group to the sums of a row for two columns.
float2 add_group(float2 sums, float2 products, float2 input_sums, uint scale_and_bias) {
    const float scale = as_type<float>(scale_and_bias << 16);
    const float offset = fma(-128.0f, scale, as_type<float>(scale_and_bias & 0xffff0000u));
    return fma(float2(offset), input_sums, fma(float2(scale), products, sums));
}

[[max_total_threads_per_threadgroup(THREADS)]]
kernel void packed_matmul(constant Params& params [[buffer(0)]],
                          device const uint* weight_data [[buffer(1)]],
                          device const uint* weight_scales [[buffer(2)]],
                          device const uint4* table [[buffer(3)]],
                          device const float2* group_sums [[buffer(4)]],
                          device Output* y [[buffer(5)]],
#if BIASED
                          device const float* bias [[buffer(6)]],
#endif
                          uint3 position [[threadgroup_position_in_grid]],
                          uint subgroup [[simdgroup_index_in_threadgroup]],
                          uint lane [[thread_index_in_simdgroup]]) {
    // In every fragment, this lane holds columns 2·pair and 2·pair + 1 of one row.
    const uint fragment_row = 4 * (lane / 16) + lane / 2 % 4;
    const uint pair = 2 * (lane / 8 % 2) + lane % 2;
    const uint first_row = subgroup * ROW_FRAGMENTS * SIDE + fragment_row;

    float2 sums[ROW_FRAGMENTS] = {float2(0.0f), float2(0.0f)};
    for (uint group = 0; group < params.groups; group++) {
        const uint weight_group = position.x * params.groups + group;
        const uint column_group = position.y * params.groups + group;
        const uint inputs_at = column_group * RUNS * SIDE * PAIRS + fragment_row * PAIRS + pair;
        const uint4 inputs[RUNS] = {table[inputs_at], table[inputs_at + SIDE * PAIRS]};
        const float2 input_sums = group_sums[column_group * PAIRS + pair];

#pragma unroll
        for (uint r = 0; r < ROW_FRAGMENTS; r++) {
            const uint row = first_row + r * SIDE;
            simdgroup_float8x8 products = make_filled_simdgroup_matrix<float, 8, 8>(0.0f);
#pragma unroll
            for (uint run = 0; run < RUNS; run++) {
                const uint codes = weight_data[((weight_group * RUNS + run) * TILE_ROWS + row) * PAIRS + pair];
                multiply_run(products, codes, inputs[run]);
            }
            const float2 held = float2(products.thread_elements()[0], products.thread_elements()[1]);
            sums[r] = add_group(sums[r], held, input_sums, weight_scales[weight_group * TILE_ROWS + row]);
        }
    }

    for (uint r = 0; r < ROW_FRAGMENTS; r++) {
        const uint row = position.x * TILE_ROWS + first_row + r * SIDE;
#if SPLIT
        sums[r].x += sums[r].y;
#endif
#if BIASED
        const float2 results = fma(sums[r], float2(params.multiplier), float2(bias[row]));
#else
        const float2 results = sums[r] * params.multiplier;
#endif
        for (uint i = 0; i < PAIR_TOKENS; i++) {
            const uint token = (position.y * PAIRS + pair) * PAIR_TOKENS + i;
            if (token < params.tokens) {
                y[token * params.y_stride + row] = Output(results[i]);
            }
        }
    }
}
