// MTLBuffer, in shared storage.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

#include "../gpu/client.h"
#include "device.h"

namespace metalsim {

// Kernels run in another process, which cannot see the caller's own pages. So a no-copy buffer has a mirror that
// follows those pages between uses, and that the GPU may only read.
class Buffer final : public DeviceObject {
public:
    static const Class kClass;

    // Each returns null if memory has run out.
    static Ref<Buffer> allocate(const Ref<Device>& device, NSUInteger length, NSUInteger options);
    static Ref<Buffer> wrap(const Ref<Device>& device, void* pages, NSUInteger length, NSUInteger options);

    Buffer(const Ref<Device>& device, std::shared_ptr<gpu::Memory> memory, void* pages);
    ~Buffer() override;

    // What the GPU sees.
    const std::shared_ptr<gpu::Memory>& memory() const { return memory_; }
    NSUInteger length() const { return memory_->size(); }
    bool is_no_copy() const { return pages_ != nullptr; }

    // A use lasts from a command buffer's commit to its end.
    void begin_use();
    void end_use();

    void abandoned() override;

private:
    void* contents() { return is_no_copy() ? pages_ : memory_->data(); }
    bool mirror_is_current() const;

    const std::shared_ptr<gpu::Memory> memory_;
    void* const pages_;  // the caller's, or null

    std::mutex mutex_;
    size_t uses_ = 0;
};

}  // namespace metalsim
