// MTLCommandBuffer.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

#include "buffer.h"
#include "device.h"
#include "foundation.h"
#include "queue.h"

namespace metalsim {

class BlitCommandEncoder;
class ComputeCommandEncoder;

// A dispatch or a copy. It returns null, or the error that fails its command buffer.
using Command = std::function<Ref<Error>()>;

// What an encoder adds to a command buffer.
struct Work {
    std::vector<Command> commands;  // in the order in which they run
    std::set<Ref<Buffer>> buffers;  // all that they reach
};

class CommandBuffer final : public DeviceObject {
public:
    static const Class kClass;

    explicit CommandBuffer(const Ref<CommandQueue>& queue) : DeviceObject(kClass, queue->device()), queue_(queue) {}
    ~CommandBuffer() override;

    // Takes the work of the open encoder, which has ended.
    void end_encoder(Work work);

    // Runs the work, on the queue's thread.
    void execute();

private:
    // MTLCommandBufferStatus. Only the method `enqueue` would give 1.
    enum class Status : uint8_t { not_enqueued = 0, committed = 2, scheduled = 3, completed = 4, error = 5 };

    struct Progress {
        Status status = Status::not_enqueued;
        Ref<Error> error;
        double start_time = 0;  // both are 0 until the end
        double end_time = 0;
    };

    Ref<ComputeCommandEncoder> compute_encoder(NSUInteger dispatch_type);
    Ref<BlitCommandEncoder> blit_encoder();
    void commit();
    void wait_until_completed();
    NSUInteger status() { return static_cast<NSUInteger>(progress().status); }
    Ref<Error> error() { return progress().error; }
    double gpu_start_time() { return progress().start_time; }
    double gpu_end_time() { return progress().end_time; }

    void require_ready_to_encode();
    Ref<Error> run_commands();
    Progress progress();
    void set_progress(Progress progress);

    const Ref<CommandQueue> queue_;

    // These are the caller's until the commit, and then the queue's.
    Work work_;
    bool encoder_open_ = false;
    uint64_t number_ = 0;

    std::mutex mutex_;
    std::condition_variable progressed_;
    Progress progress_;
};

}  // namespace metalsim
