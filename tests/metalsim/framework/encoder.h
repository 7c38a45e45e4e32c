// MTLCommandEncoder and MTLBlitCommandEncoder.
#pragma once

#include <cstddef>

#include "buffer.h"
#include "command_buffer.h"
#include "device.h"

namespace metalsim {

class CommandEncoder : public DeviceObject {
public:
    static const Class kClass;

    CommandEncoder(const Class& isa, const Ref<CommandBuffer>& commands)
        : DeviceObject(isa, commands->device()), commands_(commands) {}

    void abandoned() override;

protected:
    void require_open() const;

    // Notes that the commands reach a buffer.
    void use(const Ref<Buffer>& buffer);

    // Adds a command that runs after all earlier ones.
    void append(Command command);

    // Adds a command that may overlap those since the last barrier. It runs before them, which is the order that
    // shows up a missing barrier.
    void append_unordered(Command command);

    void barrier() { after_barrier_ = work_.commands.size(); }

private:
    void end_encoding();

    Ref<CommandBuffer> commands_;  // null once the encoder has ended
    Work work_;
    size_t after_barrier_ = 0;
};

class BlitCommandEncoder final : public CommandEncoder {
public:
    static const Class kClass;

    explicit BlitCommandEncoder(const Ref<CommandBuffer>& commands) : CommandEncoder(kClass, commands) {}

private:
    void copy(const Ref<Buffer>& source, NSUInteger source_offset, const Ref<Buffer>& destination,
              NSUInteger destination_offset, NSUInteger size);
};

}  // namespace metalsim
