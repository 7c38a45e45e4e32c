// The few classes of Foundation that Metal's methods take and return.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "object.h"

namespace metalsim {

class String final : public Object {
public:
    static const Class kClass;

    explicit String(std::string value) : Object(kClass), value_(std::move(value)) {}

    const std::string& value() const { return value_; }

private:
    static Ref<String> with_c_string(const char* bytes, NSUInteger encoding);
    const char* utf8() { return value_.c_str(); }

    const std::string value_;
};

class Array final : public Object {
public:
    static const Class kClass;

    explicit Array(std::vector<Ref<Object>> elements) : Object(kClass), elements_(std::move(elements)) {}

private:
    NSUInteger count() { return elements_.size(); }
    Ref<Object> object_at(NSUInteger index);

    const std::vector<Ref<Object>> elements_;
};

class Error final : public Object {
public:
    static const Class kClass;

    Error(NSInteger code, std::string description)
        : Object(kClass), code_(code), description_(std::move(description)) {}

private:
    NSInteger code() { return code_; }
    Ref<String> localized_description() { return std::make_shared<String>(description_); }

    const NSInteger code_;
    const std::string description_;
};

// Stores an autoreleased error through an NSError**, which may be null.
void set_error(Id* error, NSInteger code, const std::string& description);

class ProcessInfo final : public Object {
public:
    static const Class kClass;

    ProcessInfo() : Object(kClass) {}

private:
    struct OperatingSystemVersion {
        NSInteger major_version;
        NSInteger minor_version;
        NSInteger patch_version;
    };

    static Ref<ProcessInfo> shared() { return std::make_shared<ProcessInfo>(); }
    OperatingSystemVersion operating_system_version();
};

}  // namespace metalsim
