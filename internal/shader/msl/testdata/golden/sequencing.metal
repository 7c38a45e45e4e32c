#include <metal_stdlib>

using namespace metal;

struct Params {
    uint n;
};

struct Pair {
    uint low;
    array<uint, 2> high;
};

constant uint table[6] = {2u, 3u, 5u, 7u, 11u, 13u};

inline uint count(thread uint& calls) {
    calls++;
    return calls;
}

inline void double_(thread uint& p) {
    p *= 2u;
}

inline uint bump(thread uint& p) {
    p += 3u;
    return p;
}

inline array<uint, 3> powers(uint x) {
    return array<uint, 3>{x, x * x, x * x * x};
}

inline uint pick(array<uint, 3> values, uint i) {
    return values[i];
}

[[max_total_threads_per_threadgroup(1)]]
kernel void main_(
    constant Params& params [[buffer(0)]],
    device uint* out [[buffer(1)]]
) {
    uint calls = 0u;
    array<uint, 2> tallies = {};
    if (params.n > 9u && count(calls) > 0u) {
        out[0] = 99u;
    }
    const uint operand = calls;
    const uint operand_2 = uint(params.n > 1u || count(calls) > 0u);
    const uint operand_3 = operand + operand_2;
    const uint operand_4 = 10u * uint(params.n > 9u || count(calls) == 1u);
    out[1] = operand_3 + operand_4;
    while (calls < params.n && count(calls) < 9u) {
        out[2] += 1u;
    }
    const uint operand_5 = calls;
    const uint operand_6 = count(calls);
    calls = operand_5 + operand_6;
    out[3] = calls;
    Pair pair = Pair{1u, array<uint, 2>{2u, 3u}};
    double_(pair.high[params.n - 4u]);
    out[4] = pair.high[0] + pair.high[1];
    const uint operand_7 = bump(tallies[1]);
    const uint operand_8 = tallies[1];
    out[5] = operand_7 + operand_8;
    const array<uint, 2> squares = array<uint, 2>{params.n, params.n * params.n};
    out[6] = table[params.n] + squares[params.n - 4u];
    out[7] = powers(params.n)[params.n - 3u] + pick(powers(2u), params.n - 4u);
}
