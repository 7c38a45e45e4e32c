// MTLCompileOptions.
#pragma once

#include "object.h"

namespace metalsim {

// An MTLLanguageVersion.
constexpr NSUInteger language_version(NSUInteger major, NSUInteger minor) { return (major << 16) + minor; }

class CompileOptions final : public Object {
public:
    static const Class kClass;

    CompileOptions() : Object(kClass) {}

    NSUInteger version() const { return version_; }

    // The emulator has one fast mode, which is off only if arithmetic and functions are both exact.
    bool fast_math() const { return fast_arithmetic_ || fast_functions_; }

    void require_initialized() const;

private:
    static Ref<CompileOptions> alloc() { return std::make_shared<CompileOptions>(); }
    Id init();
    void set_language_version(NSUInteger version);
    void set_fast_math_enabled(bool enabled);
    void set_math_mode(NSInteger mode);
    void set_math_functions(NSInteger functions);

    bool initialized_ = false;
    NSUInteger version_ = language_version(2, 4);  // the default for the SDK that Go names in an executable
    bool fast_arithmetic_ = true;
    bool fast_functions_ = true;
};

}  // namespace metalsim
