// MTLLibrary and MTLFunction.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "../gpu/client.h"
#include "compile_options.h"
#include "device.h"
#include "foundation.h"

namespace metalsim {

// What the settings make a source's dispatches do.
enum class Behavior : uint8_t { run, skip, fail };

class Function final : public DeviceObject {
public:
    static const Class kClass;

    Function(const Ref<Device>& device, gpu::Kernel kernel, Behavior behavior)
        : DeviceObject(kClass, device), kernel_(std::move(kernel)), behavior_(behavior) {}

    const gpu::Kernel& kernel() const { return kernel_; }
    Behavior behavior() const { return behavior_; }

private:
    const gpu::Kernel kernel_;
    const Behavior behavior_;
};

class Library final : public DeviceObject {
public:
    static const Class kClass;

    // Returns null and sets the error if the source does not compile.
    static Ref<Library> compile(const Ref<Device>& device, const std::string& source, const CompileOptions& options,
                                Id* error);

    Library(const Ref<Device>& device, std::vector<gpu::Kernel> kernels, Behavior behavior)
        : DeviceObject(kClass, device), kernels_(std::move(kernels)), behavior_(behavior) {}

private:
    Ref<Function> new_function(const Ref<String>& name);

    const std::vector<gpu::Kernel> kernels_;
    const Behavior behavior_;
};

}  // namespace metalsim
