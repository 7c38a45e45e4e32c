#include "command_buffer.h"

#include <chrono>
#include <iterator>
#include <thread>
#include <utility>

#include "compute_encoder.h"
#include "encoder.h"
#include "method.h"
#include "report.h"

namespace metalsim {
namespace {

// MTLDispatchType.
constexpr NSUInteger kDispatchTypeSerial = 0;
constexpr NSUInteger kDispatchTypeConcurrent = 1;

double seconds_since_boot() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

const Class CommandBuffer::kClass("MTLCommandBuffer", &Object::kClass,
                                  {
                                      method<&CommandBuffer::compute_encoder>("computeCommandEncoderWithDispatchType:"),
                                      method<&CommandBuffer::blit_encoder>("blitCommandEncoder"),
                                      method<&CommandBuffer::commit>("commit"),
                                      method<&CommandBuffer::wait_until_completed>("waitUntilCompleted"),
                                      method<&CommandBuffer::status>("status"),
                                      method<&CommandBuffer::error>("error"),
                                      method<&CommandBuffer::gpu_start_time>("GPUStartTime"),
                                      method<&CommandBuffer::gpu_end_time>("GPUEndTime"),
                                  });

CommandBuffer::~CommandBuffer() {
    if (progress_.status == Status::not_enqueued) {
        queue_->withdraw();
    }
}

void CommandBuffer::require_ready_to_encode() {
    require(progress().status == Status::not_enqueued, "the command buffer is already committed");
    require(!encoder_open_, "an encoder of the command buffer is still open");
}

Ref<ComputeCommandEncoder> CommandBuffer::compute_encoder(NSUInteger dispatch_type) {
    require(dispatch_type == kDispatchTypeSerial || dispatch_type == kDispatchTypeConcurrent, dispatch_type,
            " is not an MTLDispatchType");
    require_ready_to_encode();
    encoder_open_ = true;
    return std::make_shared<ComputeCommandEncoder>(self<CommandBuffer>(), dispatch_type == kDispatchTypeConcurrent);
}

Ref<BlitCommandEncoder> CommandBuffer::blit_encoder() {
    require_ready_to_encode();
    encoder_open_ = true;
    return std::make_shared<BlitCommandEncoder>(self<CommandBuffer>());
}

// Encoders follow each other, as Metal's hazard tracking makes them seem to.
void CommandBuffer::end_encoder(Work work) {
    std::move(work.commands.begin(), work.commands.end(), std::back_inserter(work_.commands));
    work_.buffers.merge(work.buffers);
    encoder_open_ = false;
}

void CommandBuffer::commit() {
    require_ready_to_encode();
    for (const Ref<Buffer>& buffer : work_.buffers) {
        buffer->begin_use();
    }
    number_ = device()->count_commit();
    set_progress({Status::committed, nullptr});
    queue_->submit(self<CommandBuffer>());
}

void CommandBuffer::wait_until_completed() {
    std::unique_lock lock(mutex_);
    require(progress_.status != Status::not_enqueued, "this would block for ever: the command buffer is not committed");
    progressed_.wait(lock, [this] { return progress_.status >= Status::completed; });
}

void CommandBuffer::execute() {
    set_progress({Status::scheduled, nullptr});
    std::this_thread::sleep_for(device()->settings().latency);

    const double start_time = seconds_since_boot();
    const Ref<Error> failure = run_commands();
    const double end_time = seconds_since_boot();

    for (const Ref<Buffer>& buffer : work_.buffers) {
        buffer->end_use();
    }
    work_ = {};
    set_progress({failure ? Status::error : Status::completed, failure, start_time, end_time});
}

Ref<Error> CommandBuffer::run_commands() {
    const Settings& settings = device()->settings();
    if (settings.fail_command_buffer.matches(number_)) {
        return std::make_shared<Error>(settings.fail_code, text("the emulator failed command buffer ", number_));
    }
    for (const Command& command : work_.commands) {
        if (Ref<Error> failure = command()) {
            return failure;
        }
    }
    return nullptr;
}

CommandBuffer::Progress CommandBuffer::progress() {
    const std::lock_guard lock(mutex_);
    return progress_;
}

void CommandBuffer::set_progress(Progress progress) {
    const std::lock_guard lock(mutex_);
    progress_ = std::move(progress);
    progressed_.notify_all();
}

}  // namespace metalsim
