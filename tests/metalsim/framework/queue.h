// MTLCommandQueue.
#pragma once

#include <memory>

#include "device.h"

namespace metalsim {

class CommandBuffer;

// Runs committed command buffers in order, on a thread of its own.
class CommandQueue final : public DeviceObject {
public:
    static const Class kClass;

    CommandQueue(const Ref<Device>& device, NSUInteger capacity);
    ~CommandQueue() override;

    void submit(Ref<CommandBuffer> commands);

    // Gives back the place of a command buffer that will never be submitted.
    void withdraw();

private:
    // The thread shares this rather than the queue, whose last reference may go on that very thread.
    struct Backlog;

    static void serve(const std::shared_ptr<Backlog>& backlog);
    Ref<CommandBuffer> command_buffer();

    const NSUInteger capacity_;
    const std::shared_ptr<Backlog> backlog_;
};

}  // namespace metalsim
