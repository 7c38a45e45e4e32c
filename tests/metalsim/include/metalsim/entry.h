// What the generated entry points and the rewritten threadgroup variables are made of. Only the run build has it.
#pragma once

#include "abi.h"
#include "conversions.h"

// An entry point reads the worker's memory, which a kernel may not.
#define METALSIM_ENTRY extern "C" __attribute__((visibility("default"), no_sanitize("address"))) void
#define METALSIM_INLINE inline __attribute__((always_inline, no_sanitize("address")))

// Numbers that the compiler reads back from the object file.
#define METALSIM_FACT __attribute__((used, no_sanitize("address"))) static const metalsim::Word

// Follows the declaration of a threadgroup variable.
#define METALSIM_THREADGROUP(variable, symbol)                                                                   \
    {                                                                                                            \
        METALSIM_FACT metalsim_size[] __asm__(symbol) = {sizeof(variable), __alignof__(variable)};               \
        metalsim::metalsim_declare_threadgroup(reinterpret_cast<metalsim::Address>(&variable), sizeof(variable), \
                                               #variable);                                                       \
    }

namespace metalsim {

template <typename Function, int Index>
struct ParameterOf;
template <typename... Parameters, int Index>
struct ParameterOf<void(Parameters...), Index> {
    using type = __type_pack_element<Index, Parameters...>;
};

template <typename Function, int Index>
using Parameter = typename ParameterOf<Function, Index>::type;

template <typename T>
struct Pointee {
    using Sized = conditional_t<__is_void(T), char, T>;
    static constexpr bool valid = true;
    static constexpr Word size = sizeof(Sized);
    static constexpr Word alignment = alignof(Sized);
    static constexpr Word read_only = __is_const(T);
};

// The reflection and the value of a [[buffer]] parameter.
template <typename P>
struct Buffer {
    static constexpr bool valid = false;
};
template <typename T>
struct Buffer<T*> : Pointee<T> {
    static METALSIM_INLINE T* at(Address address) { return reinterpret_cast<T*>(address); }
};
template <typename T>
struct Buffer<T&> : Pointee<T> {
    static METALSIM_INLINE T& at(Address address) { return *reinterpret_cast<T*>(address); }
};

// Whether a parameter of type P can take a position or size of so many dimensions.
template <typename P>
constexpr bool takes_built_in(int dimensions) {
    return (__is_same(ElementOf<P>, uint) || __is_same(ElementOf<P>, ushort)) && kCount<P> <= dimensions;
}

template <typename P, int... Index>
METALSIM_INLINE P built_in(const Word* values, Indices<Index...>) {
    return P{static_cast<ElementOf<P>>(values[Index])...};
}

template <typename P>
METALSIM_INLINE P built_in(const Word* values) {
    return built_in<P>(values, IndicesBelow<kCount<P>>());
}

}  // namespace metalsim
