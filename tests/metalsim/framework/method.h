// Turns a C++ function into an Objective-C method: `method<&Buffer::contents>("contents")`.
//
// A member function becomes an instance method, and a static one a class method. A parameter of type Ref<T> arrives
// as an Id and must be a live T. A result of type Ref<T> leaves as an Id, owned or autoreleased by Cocoa's naming
// rule. Everything else passes as C passes it.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "object.h"
#include "references.h"

namespace metalsim {
namespace abi {

template <typename T>
struct Parameter {
    using Passed = T;
    static T receive(T value) { return value; }
};

template <typename T>
struct Parameter<const Ref<T>&> {
    using Passed = Id;
    static Ref<T> receive(Id id) { return resolve_as<T>(id, "an argument"); }
};

template <>
struct Parameter<bool> {
    using Passed = uint8_t;
    static bool receive(uint8_t value) { return value != 0; }
};

template <typename T>
T deliver(T value, Selector /*selector*/) {
    return value;
}

template <typename T>
Id deliver(Ref<T> object, Selector selector) {
    const std::string_view name = selector;
    const bool owned = name == "alloc" || name.substr(0, 3) == "new";
    return owned ? give_owned(object) : give_autoreleased(object);
}

// A BOOL is one byte. The rest of its register is junk here, to catch a caller that reads it.
inline uint64_t deliver(bool value, Selector /*selector*/) { return 0xA5A5A5A5A5A5A500 | static_cast<uint64_t>(value); }

// `Thunk<function>::call` has the C signature of the method.
template <auto function>
struct Thunk;

template <typename Result, typename Receiver, typename... Args, Result (Receiver::*function)(Args...)>
struct Thunk<function> {
    using Returned = Result;

    static auto call(Id id, [[maybe_unused]] Selector selector, typename Parameter<Args>::Passed... args) {
        const Ref<Receiver> receiver = resolve_as<Receiver>(id, "the receiver");
        if constexpr (std::is_void_v<Result>) {
            (*receiver.*function)(Parameter<Args>::receive(args)...);
        } else {
            return deliver((*receiver.*function)(Parameter<Args>::receive(args)...), selector);
        }
    }
};

template <typename Result, typename... Args, Result (*function)(Args...)>
struct Thunk<function> {
    using Returned = Result;

    static auto call(Id /*isa*/, Selector selector, typename Parameter<Args>::Passed... args) {
        return deliver(function(Parameter<Args>::receive(args)...), selector);
    }
};

// Both architectures return a struct of more than two words in memory.
template <typename T>
constexpr bool returned_in_memory() {
    if constexpr (std::is_aggregate_v<T>) {
        return sizeof(T) > 2 * sizeof(void*);
    }
    return false;
}

}  // namespace abi

template <auto function>
Method method(const char* selector, int since_macos = 0) {
    using Thunk = abi::Thunk<function>;
    Method row;
    row.selector = selector;
    row.code = reinterpret_cast<Method::Code>(&Thunk::call);
    row.of_class = !std::is_member_function_pointer_v<decltype(function)>;
    row.returns_struct = abi::returned_in_memory<typename Thunk::Returned>();
    row.since_macos = since_macos;
    return row;
}

}  // namespace metalsim
