// Macros that extend a scalar function to vectors, component by component.
//
// The library is made of plain overloads, not templates, because MSL's is: a call such as max(1, 2u) is then
// ambiguous here as it is there, and a scalar argument widens to a vector.
#pragma once

#include "conversions.h"

#define METALSIM_FOR_FLOATS(DEFINE) DEFINE(half) DEFINE(float)

#define METALSIM_FOR_INTEGERS(DEFINE) \
    DEFINE(char) DEFINE(uchar) DEFINE(short) DEFINE(ushort) DEFINE(int) DEFINE(uint) DEFINE(long) DEFINE(ulong)

// For `Result name(A)`.
#define METALSIM_VECTORS_1(Result, name, A)                                                                         \
    inline metalsim::Vector<Result, 2> name(metalsim::Vector<A, 2> a) { return {name(a.x), name(a.y)}; }            \
    inline metalsim::Vector<Result, 3> name(metalsim::Vector<A, 3> a) { return {name(a.x), name(a.y), name(a.z)}; } \
    inline metalsim::Vector<Result, 4> name(metalsim::Vector<A, 4> a) {                                             \
        return {name(a.x), name(a.y), name(a.z), name(a.w)};                                                        \
    }

// For `Result name(A, B)`.
#define METALSIM_VECTORS_2(Result, name, A, B)                                                    \
    inline metalsim::Vector<Result, 2> name(metalsim::Vector<A, 2> a, metalsim::Vector<B, 2> b) { \
        return {name(a.x, b.x), name(a.y, b.y)};                                                  \
    }                                                                                             \
    inline metalsim::Vector<Result, 3> name(metalsim::Vector<A, 3> a, metalsim::Vector<B, 3> b) { \
        return {name(a.x, b.x), name(a.y, b.y), name(a.z, b.z)};                                  \
    }                                                                                             \
    inline metalsim::Vector<Result, 4> name(metalsim::Vector<A, 4> a, metalsim::Vector<B, 4> b) { \
        return {name(a.x, b.x), name(a.y, b.y), name(a.z, b.z), name(a.w, b.w)};                  \
    }

// For `T name(T, T, C)`.
#define METALSIM_VECTORS_3(T, name, C)                                                                                 \
    inline metalsim::Vector<T, 2> name(metalsim::Vector<T, 2> a, metalsim::Vector<T, 2> b, metalsim::Vector<C, 2> c) { \
        return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)};                                                             \
    }                                                                                                                  \
    inline metalsim::Vector<T, 3> name(metalsim::Vector<T, 3> a, metalsim::Vector<T, 3> b, metalsim::Vector<C, 3> c) { \
        return {name(a.x, b.x, c.x), name(a.y, b.y, c.y), name(a.z, b.z, c.z)};                                        \
    }                                                                                                                  \
    inline metalsim::Vector<T, 4> name(metalsim::Vector<T, 4> a, metalsim::Vector<T, 4> b, metalsim::Vector<C, 4> c) { \
        return {name(a.x, b.x, c.x), name(a.y, b.y, c.y), name(a.z, b.z, c.z), name(a.w, b.w, c.w)};                   \
    }

// Makes a scalar overload win a tie with its vector forms. MSL promotes half to float, but to clang that is a
// conversion no better than half to float4.
#define METALSIM_SCALAR __attribute__((enable_if(true, "")))

// These define a function of x, of x and y, or of x, y and z, for T and its vectors. The value is converted to T.
#define METALSIM_UNARY(T, name, value)                                   \
    inline T name(T x) METALSIM_SCALAR { return static_cast<T>(value); } \
    METALSIM_VECTORS_1(T, name, T)

#define METALSIM_BINARY(T, name, value)                                       \
    inline T name(T x, T y) METALSIM_SCALAR { return static_cast<T>(value); } \
    METALSIM_VECTORS_2(T, name, T, T)

#define METALSIM_TERNARY(T, name, value)                                           \
    inline T name(T x, T y, T z) METALSIM_SCALAR { return static_cast<T>(value); } \
    METALSIM_VECTORS_3(T, name, T)
