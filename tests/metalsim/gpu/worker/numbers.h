// The floating-point formats, to and from their bits.
#pragma once

#include <cmath>
#include <cstdint>

#include "../../include/metalsim/abi.h"

namespace metalsim::worker {

inline bool is_float(Number number) { return number != Number::i32 && number != Number::u32; }

inline unsigned width_of(Number number) { return number == Number::f16 || number == Number::bf16 ? 16 : 32; }

// Reads the low bits, and ignores any above them.
inline float decode(Bits bits, Number number) {
    if (number == Number::f16) return static_cast<float>(__builtin_bit_cast(_Float16, static_cast<uint16_t>(bits)));
    return __builtin_bit_cast(float, static_cast<uint32_t>(number == Number::bf16 ? bits << 16 : bits));
}

// Rounds to the nearest, and ties to even.
inline Word encode(float value, Number number) {
    if (number == Number::f16) return __builtin_bit_cast(uint16_t, static_cast<_Float16>(value));
    const auto bits = __builtin_bit_cast(uint32_t, value);
    if (number != Number::bf16) return bits;
    return std::isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

}  // namespace metalsim::worker
