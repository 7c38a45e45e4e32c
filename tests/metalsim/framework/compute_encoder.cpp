#include "compute_encoder.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "method.h"
#include "report.h"

namespace metalsim {
namespace {

constexpr NSUInteger kBarrierScopeBuffers = 1;         // MTLBarrierScopeBuffers
constexpr NSInteger kCommandBufferErrorPageFault = 3;  // MTLCommandBufferErrorPageFault

std::array<uint32_t, 3> checked_extent(const char* role, const Size& size, NSUInteger limit) {
    const auto [least, most] = std::minmax({size.width, size.height, size.depth});
    require(least >= 1 && most <= limit, role, " is ", size.width, "x", size.height, "x", size.depth,
            ", but each must be from 1 to ", limit);
    return {static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height), static_cast<uint32_t>(size.depth)};
}

void check_binding(const Profile& profile, const gpu::BufferArgument& argument, const gpu::Binding& binding) {
    const size_t available = binding.memory ? binding.memory->size() - binding.offset : binding.bytes.size();
    require(available >= argument.size, "the argument ", argument.name, " needs ", argument.size,
            " bytes, but its binding has ", available);
    require(binding.memory != nullptr || argument.read_only, "the argument ", argument.name,
            " is writable, but is bound with setBytes");

    const uint64_t alignment =
        std::max<uint64_t>(argument.alignment, argument.constant_space ? profile.constant_alignment : 1);
    require(binding.offset % alignment == 0, "the argument ", argument.name, " is bound at offset ", binding.offset,
            ", which is not a multiple of ", alignment);
}

// MSL lets the compiler assume that arguments do not alias. An argument has no end, so only equal starts can be seen.
void check_aliasing(const gpu::Kernel& kernel, const std::vector<gpu::Binding>& bindings) {
    for (size_t i = 0; i < bindings.size(); ++i) {
        for (size_t j = 0; j < i; ++j) {
            const bool same_address = bindings[i].memory != nullptr && bindings[i].memory == bindings[j].memory &&
                                      bindings[i].offset == bindings[j].offset;
            const bool written = !kernel.buffers[i].read_only || !kernel.buffers[j].read_only;
            require(!same_address || !written, "the arguments ", kernel.buffers[j].name, " and ",
                    kernel.buffers[i].name, " are bound at the same address, and one is writable");
        }
    }
}

Ref<Error> run_dispatch(const Function& function, const gpu::Dispatch& dispatch) {
    Device& device = *function.device();
    switch (function.behavior()) {
        case Behavior::skip:
            return nullptr;
        case Behavior::fail:
            return std::make_shared<Error>(device.settings().fail_code,
                                           "the emulator failed a dispatch of " + function.kernel().name);
        case Behavior::run:
            break;
    }
    const std::optional<std::string> fault = device.gpu().run(function.kernel(), dispatch);
    if (!fault) {
        return nullptr;
    }
    report(*fault);
    return std::make_shared<Error>(kCommandBufferErrorPageFault, *fault);
}

}  // namespace

const Class ComputeCommandEncoder::kClass(
    "MTLComputeCommandEncoder", &CommandEncoder::kClass,
    {
        method<&ComputeCommandEncoder::set_pipeline>("setComputePipelineState:"),
        method<&ComputeCommandEncoder::set_bytes>("setBytes:length:atIndex:"),
        method<&ComputeCommandEncoder::set_buffer>("setBuffer:offset:atIndex:"),
        method<&ComputeCommandEncoder::dispatch_threadgroups>("dispatchThreadgroups:threadsPerThreadgroup:"),
        method<&ComputeCommandEncoder::memory_barrier>("memoryBarrierWithScope:"),
    });

void ComputeCommandEncoder::set_pipeline(const Ref<ComputePipelineState>& pipeline) {
    require_open();
    pipeline->require_device(device());
    pipeline_ = pipeline;
}

gpu::Binding& ComputeCommandEncoder::rebind(NSUInteger index) {
    require_open();
    require(index < kBufferIndices, "the index ", index, " is not below ", kBufferIndices);
    gpu::Binding& binding = bindings_[index];
    binding = {};
    binding.index = static_cast<uint32_t>(index);
    return binding;
}

void ComputeCommandEncoder::set_bytes(const void* bytes, NSUInteger length, NSUInteger index) {
    require(bytes != nullptr, "the bytes are null");
    require(length >= 1 && length <= kMaxSetBytesLength, "the length ", length, " is not from 1 to ",
            kMaxSetBytesLength);
    const auto* first = static_cast<const std::byte*>(bytes);
    rebind(index).bytes.assign(first, first + length);
}

void ComputeCommandEncoder::set_buffer(const Ref<Buffer>& buffer, NSUInteger offset, NSUInteger index) {
    require(offset < buffer->length(), "the offset ", offset, " is not within the buffer's ", buffer->length(),
            " bytes");
    gpu::Binding& binding = rebind(index);
    binding.memory = buffer->memory();
    binding.offset = offset;
    binding.read_only = buffer->is_no_copy();
    use(buffer);
}

std::vector<gpu::Binding> ComputeCommandEncoder::bindings_for(const gpu::Kernel& kernel) const {
    std::vector<gpu::Binding> bindings;
    for (const gpu::BufferArgument& argument : kernel.buffers) {
        const auto bound = bindings_.find(argument.index);
        require(bound != bindings_.end(), "the argument ", argument.name, " has no binding at index ", argument.index);
        check_binding(device()->profile(), argument, bound->second);
        bindings.push_back(bound->second);
    }
    check_aliasing(kernel, bindings);
    return bindings;
}

void ComputeCommandEncoder::dispatch_threadgroups(Size threadgroups, Size threads_per_threadgroup) {
    require_open();
    require(pipeline_ != nullptr, "no pipeline is set");

    gpu::Dispatch dispatch;
    dispatch.threadgroups = checked_extent("threadgroupsPerGrid", threadgroups, UINT32_MAX);
    dispatch.threads_per_threadgroup =
        checked_extent("threadsPerThreadgroup", threads_per_threadgroup, kMaxThreadsPerThreadgroup);
    const auto [width, height, depth] = threads_per_threadgroup;
    const NSUInteger threads = width * height * depth;
    const NSUInteger limit = pipeline_->max_total_threads_per_threadgroup();
    require(threads <= limit, threads, " threads in a threadgroup exceed the pipeline's limit of ", limit);

    const Ref<Function> function = pipeline_->function();
    dispatch.bindings = bindings_for(function->kernel());
    dispatch.order = device()->settings().order;
    dispatch.layout = device()->profile().layout;

    Command command = [function, dispatch = std::move(dispatch)] { return run_dispatch(*function, dispatch); };
    if (concurrent_) {
        append_unordered(std::move(command));
    } else {
        append(std::move(command));
    }
}

// A serial encoder accepts a barrier too, and has no use for it.
void ComputeCommandEncoder::memory_barrier(NSUInteger scope) {
    require_open();
    require(scope == kBarrierScopeBuffers, "the scope ", scope, " is not MTLBarrierScopeBuffers");
    barrier();
}

}  // namespace metalsim
