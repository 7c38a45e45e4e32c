#include "compile_options.h"

#include <map>

#include "method.h"
#include "report.h"
#include "settings.h"

namespace metalsim {
namespace {

// MTLMathMode, with Relaxed between these two.
constexpr NSInteger kMathModeSafe = 0;
constexpr NSInteger kMathModeFast = 2;

// MTLMathFloatingPointFunctions.
constexpr NSInteger kMathFunctionsFast = 0;
constexpr NSInteger kMathFunctionsPrecise = 1;

const std::map<NSUInteger, int> kFirstMacOSOfVersion = {
    {language_version(2, 3), 11}, {language_version(2, 4), 12}, {language_version(3, 0), 13},
    {language_version(3, 1), 14}, {language_version(3, 2), 15},
};

}  // namespace

const Class CompileOptions::kClass("MTLCompileOptions", &Object::kClass,
                                   {
                                       method<&CompileOptions::alloc>("alloc"),
                                       method<&CompileOptions::init>("init"),
                                       method<&CompileOptions::set_language_version>("setLanguageVersion:"),
                                       method<&CompileOptions::set_fast_math_enabled>("setFastMathEnabled:"),
                                       method<&CompileOptions::set_math_mode>("setMathMode:", /*since_macos=*/15),
                                       method<&CompileOptions::set_math_functions>("setMathFloatingPointFunctions:",
                                                                                   /*since_macos=*/15),
                                   });

void CompileOptions::require_initialized() const { require(initialized_, "the options were never sent init"); }

Id CompileOptions::init() {
    require(!initialized_, "the options were sent init twice");
    initialized_ = true;
    return id();
}

void CompileOptions::set_language_version(NSUInteger version) {
    require_initialized();
    const int macos = read_settings().profile.macos;
    const auto known = kFirstMacOSOfVersion.find(version);
    require(known != kFirstMacOSOfVersion.end() && known->second <= macos, version,
            " is not an MTLLanguageVersion of macOS ", macos);
    version_ = version;
}

void CompileOptions::set_fast_math_enabled(bool enabled) {
    require_initialized();
    fast_arithmetic_ = enabled;
    fast_functions_ = enabled;
}

void CompileOptions::set_math_mode(NSInteger mode) {
    require_initialized();
    require(mode >= kMathModeSafe && mode <= kMathModeFast, mode, " is not an MTLMathMode");
    fast_arithmetic_ = mode != kMathModeSafe;
}

void CompileOptions::set_math_functions(NSInteger functions) {
    require_initialized();
    require(functions == kMathFunctionsFast || functions == kMathFunctionsPrecise, functions,
            " is not an MTLMathFloatingPointFunctions");
    fast_functions_ = functions == kMathFunctionsFast;
}

}  // namespace metalsim
