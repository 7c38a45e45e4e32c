// Objects and classes.
//
// The caller never sees an object's address, only an Id that is not used twice, so a stale one is always caught.
// Objects hold each other with Refs. The caller's own references are counted apart, in references.h.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace metalsim {

// Apple's scalar types, on a 64-bit system.
enum class Id : uintptr_t;
constexpr Id kNil{0};
using Selector = const char*;
using NSInteger = int64_t;
using NSUInteger = uint64_t;

template <typename T>
using Ref = std::shared_ptr<T>;

// A row of a class's table. `method`, in method.h, makes one.
struct Method {
    using Code = void (*)();

    std::string selector;
    Code code = nullptr;
    bool of_class = false;        // its receiver is the class, not an instance
    bool returns_struct = false;  // in memory
    int since_macos = 0;
};

// A class, or the class that stands for a protocol. Each is a constant that lives as long as the process.
class Class {
public:
    Class(const char* name, const Class* base, std::vector<Method> methods);

    // Each returns null if there is no such class.
    static const Class* named(const std::string& name);
    static const Class* with_id(Id id);

    const char* name() const { return name_; }
    Id id() const;

    // Searches the class and its bases. Returns null if the profile's macOS has no such method.
    const Method* find(Selector selector, bool of_class) const;

private:
    const char* name_;
    const Class* base_;
    std::vector<Method> methods_;
};

// NSObject.
class Object : public std::enable_shared_from_this<Object> {
public:
    static const Class kClass;

    explicit Object(const Class& isa);
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object() = default;

    const Class& isa() const { return isa_; }
    Id id() const { return id_; }

    // Is called when the caller's last reference has gone. Other objects may still hold this one.
    virtual void abandoned() {}

protected:
    template <typename T>
    Ref<T> self() {
        return std::static_pointer_cast<T>(shared_from_this());
    }

private:
    Id retain();
    void release();
    bool responds_to(Selector selector);

    const Class& isa_;
    const Id id_;
};

// Returns the one selector of a name.
Selector register_selector(const char* name);

// Aborts unless `register_selector` gave the value.
void require_selector(Selector selector);

}  // namespace metalsim
