// Vector constructors, which C++ cannot give to clang's vectors, and as_type.
#pragma once

#include "vectors.h"

namespace metalsim {

// Whether T is one of clang's own vectors.
template <typename T>
constexpr bool kIsNative = kCount<T> > 1 && !__is_class(T);

template <typename... Parts>
constexpr int kTotalCount = 0;
template <typename First, typename... Rest>
constexpr int kTotalCount<First, Rest...> = kCount<First> + kTotalCount<Rest...>;

template <typename T, enable_if_t<kCount<T> == 1, int> = 0>
constexpr T component_of(T scalar, int) {
    return scalar;
}
template <typename T, enable_if_t<(kCount<T> > 1), int> = 0>
constexpr ElementOf<T> component_of(T vector, int i) {
    return vector[i];
}

// Component i of the parts when they are laid end to end. A lone scalar is every component.
template <typename Element, typename Last>
constexpr Element component(int i, Last last) {
    return static_cast<Element>(component_of(last, i));
}
template <typename Element, typename First, typename Second, typename... Rest>
constexpr Element component(int i, First first, Second second, Rest... rest) {
    return i < kCount<First> ? component<Element>(i, first) : component<Element>(i - kCount<First>, second, rest...);
}

// The ways to make a value, of which Method chooses one.
struct ByConstructor {};
struct ByConversion {};
struct FromScalars {};
struct FromParts {};

// clang converts a whole vector at once, but would not saturate a float that is out of an integer's range.
template <typename To, typename... From>
constexpr bool kConvertsWhole = false;
template <typename To, typename From>
constexpr bool kConvertsWhole<To, From> = kIsNative<To> && kIsNative<From> && kCount<To> == kCount<From> &&
                                          (__is_floating_point(ElementOf<To>) || __is_integral(ElementOf<From>));

template <typename T, typename... Parts>
using Method =
    conditional_t<kCount<T> == 1 || sizeof...(Parts) == 0, ByConstructor,
                  conditional_t<kConvertsWhole<T, Parts...>, ByConversion,
                                conditional_t<sizeof...(Parts) == kCount<T> && kTotalCount<Parts...> == kCount<T>,
                                              FromScalars, FromParts>>>;

template <typename T, typename Indices, typename... Parts>
constexpr T build(ByConstructor, Indices, Parts... parts) {
    return T(parts...);
}
template <typename T, typename Indices, typename From>
constexpr T build(ByConversion, Indices, From from) {
    return __builtin_convertvector(from, T);
}
template <typename T, typename Indices, typename... Scalars>
constexpr T build(FromScalars, Indices, Scalars... scalars) {
    return T{static_cast<ElementOf<T>>(scalars)...};
}
template <typename T, int... Index, typename... Parts>
constexpr T build(FromParts, Indices<Index...>, Parts... parts) {
    static_assert(kTotalCount<Parts...> == kCount<T> || kTotalCount<Parts...> == 1,
                  "a vector is made of one scalar, or of as many components as it has");
    return T{component<ElementOf<T>>(Index, parts...)...};
}

// What the rewriter makes of `T(parts...)` wherever T may be a vector.
template <typename T, typename... Parts>
constexpr T make(Parts... parts) {
    using Plain = __remove_cv(T);
    return build<Plain>(Method<Plain, Parts...>(), IndicesBelow<kCount<Plain>>(), parts...);
}

// What the rewriter puts around a comparison, so that comparing vectors gives boolN.
template <typename T, enable_if_t<!kIsNative<T>, int> = 0>
constexpr T truth(T value) {
    return value;
}
template <typename T, enable_if_t<kIsNative<T>, int> = 0>
BoolVector<kCount<T>> truth(T mask) {
    return mask;
}

}  // namespace metalsim

template <typename To, typename From>
constexpr To as_type(From from) {
    static_assert(metalsim::kIsNumeric<To> && metalsim::kIsNumeric<From>, "as_type takes scalars and vectors");
    static_assert(sizeof(To) == sizeof(From), "as_type needs types of one size");
    return __builtin_bit_cast(To, from);
}
