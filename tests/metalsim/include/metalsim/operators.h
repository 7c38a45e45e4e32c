// The operators that mean something else in MSL than in C++. The run build spells `a << b` as
// `a << metalsim::Msl() << b`, which binds as the original does and ends up here.
#pragma once

#include "abi.h"
#include "conversions.h"

namespace metalsim {

struct Msl {};

template <typename T>
struct LeftOperand {
    T value;
};

template <typename T>
constexpr LeftOperand<T> operator<<(T value, Msl) {
    return {value};
}
template <typename T>
constexpr LeftOperand<T> operator>>(T value, Msl) {
    return {value};
}
template <typename T>
constexpr LeftOperand<T> operator%(T value, Msl) {
    return {value};
}

// An operand as C++ computes with it: promoted if it is narrow, and unpacked if it is packed.
template <typename T>
using Promoted = decltype(T() | T());

// A shift uses only the low bits of its count.
template <typename T, typename Count>
constexpr Promoted<T> shift_count(Count count) {
    return make<Promoted<T>>(count) & static_cast<ElementOf<Promoted<T>>>(8 * sizeof(ElementOf<Promoted<T>>) - 1);
}

template <typename T, typename Count>
constexpr auto operator<<(LeftOperand<T> left, Count count) {
    return static_cast<Promoted<T>>(left.value) << shift_count<T>(count);
}
template <typename T, typename Count>
constexpr auto operator>>(LeftOperand<T> left, Count count) {
    return static_cast<Promoted<T>>(left.value) >> shift_count<T>(count);
}

// A remainder is undefined if either operand is negative.
template <typename T, typename Divisor>
constexpr auto operator%(LeftOperand<T> left, Divisor divisor) {
    const Promoted<T> a = left.value;
    const Promoted<Divisor> b = divisor;
    using Result = decltype(a % b);
    for (int i = 0; __is_signed(ElementOf<Result>) && i < kCount<Result>; ++i) {
        if (component_of(a, i) < 0 || component_of(b, i) < 0) metalsim_undefined("remainder of a negative operand");
    }
    return a % b;
}

}  // namespace metalsim
