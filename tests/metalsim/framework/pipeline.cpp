#include "pipeline.h"

#include <algorithm>
#include <string>

#include "method.h"
#include "report.h"

namespace metalsim {
namespace {

// Apple documents no codes for a pipeline that cannot be built.
constexpr NSInteger kPipelineError = 3;

}  // namespace

const Class ComputePipelineState::kClass(
    "MTLComputePipelineState", &Object::kClass,
    {
        method<&ComputePipelineState::max_total_threads_per_threadgroup>("maxTotalThreadsPerThreadgroup"),
        method<&ComputePipelineState::thread_execution_width>("threadExecutionWidth"),
        method<&ComputePipelineState::static_threadgroup_memory_length>("staticThreadgroupMemoryLength"),
    });

// Metal only returns the error. It is reported too, because such a kernel can run on no Mac.
Ref<ComputePipelineState> ComputePipelineState::build(const Ref<Function>& function, Id* error) {
    const gpu::Kernel& kernel = function->kernel();
    std::string excess;
    if (kernel.threadgroup_bytes > kMaxThreadgroupMemory) {
        excess =
            text(kernel.threadgroup_bytes, " bytes of threadgroup memory, and the limit is ", kMaxThreadgroupMemory);
    } else if (kernel.max_threads > kMaxThreadsPerThreadgroup) {
        excess = text(kernel.max_threads, " threads in a threadgroup, and the limit is ", kMaxThreadsPerThreadgroup);
    } else {
        return std::make_shared<ComputePipelineState>(function);
    }
    const std::string reason = text("kernel ", kernel.name, " declares ", excess);
    report(reason);
    set_error(error, kPipelineError, reason);
    return nullptr;
}

NSUInteger ComputePipelineState::max_total_threads_per_threadgroup() {
    const Profile& profile = device()->profile();
    const gpu::Kernel& kernel = function_->kernel();
    NSUInteger limit = profile.thread_limit;
    if (kernel.uses_matrices) {
        limit = std::min(limit, profile.matrix_thread_limit);
    }
    return kernel.max_threads == 0 ? limit : std::min<NSUInteger>(limit, kernel.max_threads);
}

}  // namespace metalsim
