// The caller's references to objects: those that it owns, and those that wait in autorelease pools.
//
// An Id is good only while the caller has a reference. On a Mac it may work for longer, by luck, because a queue or
// an array still holds the object.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "object.h"
#include "report.h"

namespace metalsim {

// Each gives the caller one more reference, or nil for null.
Id give_owned(const Ref<Object>& object);
Id give_autoreleased(const Ref<Object>& object);

void release_owned(Id id);

// Each thread has its own stack of pools. Popping one drains those above it too.
enum class PoolToken : uintptr_t;
PoolToken push_pool();
void pop_pool(PoolToken token);

// Returns the object behind an Id, or aborts. The role, such as "the receiver", is for the message.
Ref<Object> resolve(Id id, const char* role);

template <typename T>
Ref<T> resolve_as(Id id, const char* role) {
    const Ref<Object> object = resolve(id, role);
    Ref<T> typed = std::dynamic_pointer_cast<T>(object);
    require(typed != nullptr, role, " is an ", object->isa().name(), ", not an ", T::kClass.name());
    return typed;
}

// The caller's references to one object.
struct Holding {
    Ref<Object> object;
    size_t owned = 0;
    size_t autoreleased = 0;
};

// Lists every object that the caller has a reference to.
std::vector<Holding> holdings();

}  // namespace metalsim
