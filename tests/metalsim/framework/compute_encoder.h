// MTLComputeCommandEncoder.
#pragma once

#include <map>
#include <vector>

#include "../gpu/client.h"
#include "encoder.h"
#include "pipeline.h"

namespace metalsim {

class ComputeCommandEncoder final : public CommandEncoder {
public:
    static const Class kClass;

    ComputeCommandEncoder(const Ref<CommandBuffer>& commands, bool concurrent)
        : CommandEncoder(kClass, commands), concurrent_(concurrent) {}

private:
    void set_pipeline(const Ref<ComputePipelineState>& pipeline);
    void set_bytes(const void* bytes, NSUInteger length, NSUInteger index);
    void set_buffer(const Ref<Buffer>& buffer, NSUInteger offset, NSUInteger index);
    void dispatch_threadgroups(Size threadgroups, Size threads_per_threadgroup);
    void memory_barrier(NSUInteger scope);

    // Returns an empty binding in the place of what the index was bound to.
    gpu::Binding& rebind(NSUInteger index);

    // Returns what the kernel's arguments are bound to, in their order.
    std::vector<gpu::Binding> bindings_for(const gpu::Kernel& kernel) const;

    const bool concurrent_;
    Ref<ComputePipelineState> pipeline_;
    std::map<NSUInteger, gpu::Binding> bindings_;
};

}  // namespace metalsim
