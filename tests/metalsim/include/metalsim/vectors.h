// Vector types. Numeric vectors are clang's own, which have MSL's sizes, swizzles and arithmetic. Boolean and packed
// vectors are structs, since clang has nothing of their layout.
#pragma once

#include "../metal_type_traits"
#include "language.h"

namespace metal {

// clang's vector of bool holds bits, so vec<bool, N> is refused in favour of boolN.
template <typename T, int N, typename = enable_if_t<!__is_same(T, bool)>>
using vec = T __attribute__((ext_vector_type(N)));

}  // namespace metal

namespace metalsim {

using metal::conditional_t;
using metal::enable_if_t;
using metal::vec;

template <int... Index>
struct Indices {};

template <int N, int... Index>
struct CountDown : CountDown<N - 1, N - 1, Index...> {};
template <int... Index>
struct CountDown<0, Index...> {
    using type = Indices<Index...>;
};

// Indices<0, 1, ..., N - 1>.
template <int N>
using IndicesBelow = typename CountDown<N>::type;

// The members of a vector that is a struct.
template <typename T, int N>
struct Members;
template <typename T>
struct Members<T, 2> {
    T x, y;
};
template <typename T>
struct Members<T, 3> {
    T x, y, z;
};
template <typename T>
struct Members<T, 4> {
    T x, y, z, w;
};

#define METALSIM_BOOL_OPERATOR(op)                                          \
    friend BoolVector operator op(BoolVector a, BoolVector b) {             \
        for (int i = 0; i < N; ++i) a[i] = static_cast<bool>(a[i] op b[i]); \
        return a;                                                           \
    }

// boolN. Comparing clang's vectors gives a mask of 0 and -1, which converts to this.
template <int N>
struct alignas(N == 2 ? 2 : 4) BoolVector : Members<bool, N> {
    BoolVector() = default;
    constexpr BoolVector(bool all) : BoolVector(all, IndicesBelow<N>()) {}
    template <typename... Rest, typename = enable_if_t<sizeof...(Rest) + 2 == N>>
    constexpr BoolVector(bool first, bool second, Rest... rest)
        : Members<bool, N>{first, second, static_cast<bool>(rest)...} {}
    template <typename T, typename = enable_if_t<__is_integral(T) && __is_signed(T)>>
    BoolVector(vec<T, N> mask) {
        for (int i = 0; i < N; ++i) (*this)[i] = mask[i] != 0;
    }

    bool& operator[](int i) { return (&this->x)[i]; }
    bool operator[](int i) const { return (&this->x)[i]; }

    METALSIM_BOOL_OPERATOR(&)
    METALSIM_BOOL_OPERATOR(|)
    METALSIM_BOOL_OPERATOR(^)
    METALSIM_BOOL_OPERATOR(&&)
    METALSIM_BOOL_OPERATOR(||)
    METALSIM_BOOL_OPERATOR(==)
    METALSIM_BOOL_OPERATOR(!=)
    BoolVector operator!() const { return *this == false; }
    BoolVector& operator&=(BoolVector other) { return *this = *this & other; }
    BoolVector& operator|=(BoolVector other) { return *this = *this | other; }
    BoolVector& operator^=(BoolVector other) { return *this = *this ^ other; }

private:
    template <int... Index>
    constexpr BoolVector(bool all, Indices<Index...>) : Members<bool, N>{(static_cast<void>(Index), all)...} {}
};

#undef METALSIM_BOOL_OPERATOR

#ifdef METALSIM_CHECK

// clang calls no method of an object in an address space, and the check build depends on no size.
template <typename T, int N>
using PackedVector = vec<T, N>;

#else

#define METALSIM_PACKED_OPERATOR(op)                                                          \
    friend Plain operator op(PackedVector a, PackedVector b) { return Plain(a) op Plain(b); } \
    friend Plain operator op(PackedVector a, Plain b) { return Plain(a) op b; }               \
    friend Plain operator op(Plain a, PackedVector b) { return a op Plain(b); }               \
    PackedVector& operator op##=(Plain other) { return *this = *this op other; }

// packed_TN: a vector with no padding and its element's alignment.
template <typename T, int N>
struct PackedVector : Members<T, N> {
    using Plain = vec<T, N>;

    PackedVector() = default;
    PackedVector(Plain plain) {
        for (int i = 0; i < N; ++i) (*this)[i] = plain[i];
    }
    template <typename... Rest, typename = enable_if_t<sizeof...(Rest) + 2 == N>>
    constexpr PackedVector(T first, T second, Rest... rest) : Members<T, N>{first, second, static_cast<T>(rest)...} {}

    operator Plain() const { return unpacked(IndicesBelow<N>()); }
    T& operator[](int i) { return (&this->x)[i]; }
    T operator[](int i) const { return (&this->x)[i]; }

    METALSIM_PACKED_OPERATOR(+)
    METALSIM_PACKED_OPERATOR(-)
    METALSIM_PACKED_OPERATOR(*)
    METALSIM_PACKED_OPERATOR(/)
    METALSIM_PACKED_OPERATOR(&)
    METALSIM_PACKED_OPERATOR(|)
    METALSIM_PACKED_OPERATOR(^)
    Plain operator-() const { return -Plain(*this); }

private:
    template <int... Index>
    Plain unpacked(Indices<Index...>) const {
        return Plain{(*this)[Index]...};
    }
};

#undef METALSIM_PACKED_OPERATOR

#endif

// A type's element and how many it has. Whatever is not a vector has one.
template <typename T>
struct Shape {
    using Element = T;
    static constexpr int count = 1;
};

template <typename T, int N>
struct VectorShape {
    using Element = T;
    static constexpr int count = N;
};
template <typename T, int N>
struct Shape<T __attribute__((ext_vector_type(N)))> : VectorShape<T, N> {};
template <int N>
struct Shape<BoolVector<N>> : VectorShape<bool, N> {};
#ifndef METALSIM_CHECK
template <typename T, int N>
struct Shape<PackedVector<T, N>> : VectorShape<T, N> {};
#endif

template <typename T>
using ElementOf = typename Shape<T>::Element;

template <typename T>
constexpr int kCount = Shape<T>::count;

template <typename T>
constexpr bool kIsNumeric = __is_arithmetic(ElementOf<T>);

template <typename T, int N>
struct VectorOf {
    using type = vec<T, N>;
};
template <int N>
struct VectorOf<bool, N> {
    using type = BoolVector<N>;
};

// TN for any scalar T, bool included.
template <typename T, int N>
using Vector = typename VectorOf<T, N>::type;

}  // namespace metalsim

// Vector types need no namespace, but are in metal too.
#define METALSIM_NAME(name, ...) \
    using name = __VA_ARGS__;    \
    namespace metal {            \
    using ::name;                \
    }

#define METALSIM_VECTOR_NAMES(scalar)                                    \
    METALSIM_NAME(scalar##2, metal::vec<scalar, 2>)                      \
    METALSIM_NAME(scalar##3, metal::vec<scalar, 3>)                      \
    METALSIM_NAME(scalar##4, metal::vec<scalar, 4>)                      \
    METALSIM_NAME(packed_##scalar##2, metalsim::PackedVector<scalar, 2>) \
    METALSIM_NAME(packed_##scalar##3, metalsim::PackedVector<scalar, 3>) \
    METALSIM_NAME(packed_##scalar##4, metalsim::PackedVector<scalar, 4>)

METALSIM_VECTOR_NAMES(char)
METALSIM_VECTOR_NAMES(uchar)
METALSIM_VECTOR_NAMES(short)
METALSIM_VECTOR_NAMES(ushort)
METALSIM_VECTOR_NAMES(int)
METALSIM_VECTOR_NAMES(uint)
METALSIM_VECTOR_NAMES(long)
METALSIM_VECTOR_NAMES(ulong)
METALSIM_VECTOR_NAMES(half)
METALSIM_VECTOR_NAMES(bfloat)
METALSIM_VECTOR_NAMES(float)

METALSIM_NAME(bool2, metalsim::BoolVector<2>)
METALSIM_NAME(bool3, metalsim::BoolVector<3>)
METALSIM_NAME(bool4, metalsim::BoolVector<4>)
