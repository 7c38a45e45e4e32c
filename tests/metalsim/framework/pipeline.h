// MTLComputePipelineState.
#pragma once

#include "device.h"
#include "library.h"

namespace metalsim {

class ComputePipelineState final : public DeviceObject {
public:
    static const Class kClass;

    // Returns null and sets the error if the function exceeds the device's limits.
    static Ref<ComputePipelineState> build(const Ref<Function>& function, Id* error);

    explicit ComputePipelineState(const Ref<Function>& function)
        : DeviceObject(kClass, function->device()), function_(function) {}

    const Ref<Function>& function() const { return function_; }
    NSUInteger max_total_threads_per_threadgroup();

private:
    NSUInteger thread_execution_width() { return device()->profile().execution_width; }
    NSUInteger static_threadgroup_memory_length() { return function_->kernel().threadgroup_bytes; }

    const Ref<Function> function_;
};

}  // namespace metalsim
