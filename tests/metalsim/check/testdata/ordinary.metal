// A kernel as a person might write it, with most of the C++ that MSL allows.

#include <metal_stdlib>

using namespace metal;

#pragma clang diagnostic ignored "-Wmissing-prototypes"

#ifndef ROWS
#define ROWS 4
#endif
#define UNROLL _Pragma("clang loop unroll(full)")
#define SQUARE(x) ((x) * (x))

#if __METAL_VERSION__ >= 310 && !defined(NO_BFLOAT)
typedef bfloat Stored;
#else
typedef half Stored;
#endif

static constant constexpr uint LANES = 32;
constant float WEIGHTS[] = {0.25, 0.5, 0.25};

enum class Activation : uint { none, silu };
enum { FIRST_BUFFER = 1 };

/// Describes the launch.
struct Params {
    uint columns;
    Activation activation;
    packed_float3 scales;
};

namespace tiles {

template <typename T, int Count = ROWS>
struct Accumulator {
    static constant constexpr int count = Count;
    using Element = T;

    T sums[Count];
    int added = 0;

    explicit Accumulator(T start) : sums{} {
        UNROLL for (int i = 0; i < Count; ++i) sums[i] = start;
    }

    template <typename U>
    void add(int row, U value) {
        sums[row] += static_cast<T>(value);
        this->added++;
    }

    thread T& operator[](int row) { return sums[row]; }
    T total() const;
};

template <typename T, int Count>
T Accumulator<T, Count>::total() const {
    T sum = 0;
    for (const T part : sums) sum += part;
    return sum;
}

template <typename T>
struct Widened {
    using type = float;
};
template <typename T, int N>
struct Widened<vec<T, N>> {
    using type = vec<float, N>;
};

template <typename T>
constant constexpr bool is_narrow = sizeof(T) == 2;

}  // namespace tiles

struct Largest {
    float value;
    uint index;

    friend Largest operator|(Largest a, Largest b) { return a.value >= b.value ? a : b; }
};

template <typename T>
static inline enable_if_t<is_floating_point_v<T>, T> silu(T x) {
    return x / (1 + metal::exp(-x));
}

template <Activation Kind>
float activate(float x) {
    return Kind == Activation::silu ? silu(x) : x;
}

inline float load(const device Stored* x, uint i, float scale = 1.0f) { return scale * x[i]; }
inline float load(device const float4* x, uint i) { return dot(x[i], float4(1)); }

auto halved(float x) -> decltype(x / 2) { return x / 2; }

float reduce(float value, threadgroup float (&partial)[LANES], uint lane, uint group) {
    value = simd_sum(value);
    if (lane == 0) partial[group] = value;
    threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
    for (ushort offset = 16; offset > 0; offset >>= 1) value += simd_shuffle_down(partial[lane], offset);
    return value;
}

[[kernel, max_total_threads_per_threadgroup(4 * LANES)]]
void ordinary(constant Params& params [[buffer(0)]],
              const device Stored* x [[buffer(1)]],
              device float4* __restrict y [[buffer(2)]],
              volatile device atomic_uint* done [[buffer(3)]],
              uint2 group [[threadgroup_position_in_grid]],
              ushort2 local [[thread_position_in_threadgroup]],
              ushort lane [[thread_index_in_simdgroup]],
              ushort simd [[simdgroup_index_in_threadgroup]]) {
    using tiles::Accumulator;
    threadgroup float partial[LANES], more[2][LANES];
    static_assert(tiles::is_narrow<Stored> && Accumulator<float>::count == ROWS, "two bytes");

    Accumulator<float> rows(0);
    auto row = x + size_t(group.x) * params.columns, next = row + FIRST_BUFFER;
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        uint column = local.x;
        while (column < params.columns) {
            rows.add(r, SQUARE(load(row, column)) * WEIGHTS[r % 3] + load(y, column));
            column += LANES;
        }
        rows[r] = halved(rows[r]);
    }
    more[0][lane] = float(*next);

    tiles::Widened<half4>::type result = 0;
    array<float2, 2> pairs = {float2(1, 2), float2(-INFINITY)};
    result.xy = pairs[0] * float3(params.scales).xy;
    result[2] = (Largest{1, 0} | Largest{numeric_limits<float>::lowest(), 'a'}).value;
    switch (params.activation) {
        case Activation::silu:
            result.w = activate<Activation::silu>(reduce(rows.total(), partial, lane, simd));
            break;
        default:
            result = select(result, float4(0), isnan(result) || bool4(result < 0.0f));
    }
    y[group.x] = clamp(result, -1.0f, 1.0f);
    (void)atomic_fetch_add_explicit(done, 1u, memory_order_relaxed);
}
