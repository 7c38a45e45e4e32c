#include "library.h"

#include <optional>

#include "method.h"
#include "report.h"

namespace metalsim {
namespace {

// MTLLibraryError.
constexpr NSInteger kLibraryErrorInternal = 2;
constexpr NSInteger kLibraryErrorCompileFailure = 3;
constexpr NSInteger kLibraryErrorCompileWarning = 4;

// Returns why a device refuses a kernel that is valid MSL.
std::optional<std::string> refusal(const Profile& profile, const gpu::Kernel& kernel) {
    if (kernel.uses_matrices && !profile.compiles_matrices) {
        return "program_source: error: this device cannot compile simdgroup matrices";
    }
    if (kernel.uses_bfloat && !profile.compiles_bfloat) {
        return "program_source: error: this device cannot compile bfloat";
    }
    return std::nullopt;
}

Behavior behavior_of(const Settings& settings, const std::string& source) {
    if (settings.fail_dispatch.matches(source)) {
        return Behavior::fail;
    }
    return settings.skip_source.matches(source) ? Behavior::skip : Behavior::run;
}

}  // namespace

const Class Function::kClass("MTLFunction", &Object::kClass, {});

const Class Library::kClass("MTLLibrary", &Object::kClass, {method<&Library::new_function>("newFunctionWithName:")});

Ref<Library> Library::compile(const Ref<Device>& device, const std::string& source, const CompileOptions& options,
                              Id* error) {
    options.require_initialized();
    const Settings& settings = device->settings();
    if (settings.fail_source.matches(source)) {
        set_error(error, kLibraryErrorCompileFailure,
                  "program_source: error: METALSIM_FAIL_SOURCE refuses this source");
        return nullptr;
    }

    gpu::Library compiled = gpu::compile(source, {options.fast_math() || settings.fast_math});
    switch (compiled.status) {
        case gpu::Library::Status::broken:
            report("the compiler could not run: " + compiled.diagnostics);
            set_error(error, kLibraryErrorInternal, compiled.diagnostics);
            return nullptr;
        case gpu::Library::Status::rejected:
            set_error(error, kLibraryErrorCompileFailure, compiled.diagnostics);
            return nullptr;
        case gpu::Library::Status::compiled:
            break;
    }

    for (const gpu::Kernel& kernel : compiled.kernels) {
        require(!kernel.uses_bfloat || options.version() >= language_version(3, 1),
                "the language version is too old for the source: bfloat needs 3.1");
        if (const std::optional<std::string> reason = refusal(settings.profile, kernel)) {
            set_error(error, kLibraryErrorCompileFailure, *reason);
            return nullptr;
        }
    }
    if (!compiled.diagnostics.empty()) {
        set_error(error, kLibraryErrorCompileWarning, compiled.diagnostics);
    }
    return std::make_shared<Library>(device, std::move(compiled.kernels), behavior_of(settings, source));
}

Ref<Function> Library::new_function(const Ref<String>& name) {
    for (const gpu::Kernel& kernel : kernels_) {
        if (kernel.name == name->value()) {
            return std::make_shared<Function>(device(), kernel, behavior_);
        }
    }
    return nullptr;
}

}  // namespace metalsim
