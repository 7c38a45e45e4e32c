#include "queue.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "command_buffer.h"
#include "method.h"
#include "report.h"

namespace metalsim {
namespace {

// How long a queue may be full and idle before that counts as a deadlock.
constexpr std::chrono::seconds kQueuePatience{2};

}  // namespace

struct CommandQueue::Backlog {
    std::mutex mutex;
    std::condition_variable changed;
    NSUInteger uncommitted = 0;
    std::deque<Ref<CommandBuffer>> committed;  // the first is running
    bool closed = false;
};

const Class CommandQueue::kClass("MTLCommandQueue", &Object::kClass,
                                 {method<&CommandQueue::command_buffer>("commandBuffer")});

CommandQueue::CommandQueue(const Ref<Device>& device, NSUInteger capacity)
    : DeviceObject(kClass, device), capacity_(capacity), backlog_(std::make_shared<Backlog>()) {
    std::thread(serve, backlog_).detach();
}

CommandQueue::~CommandQueue() {
    const std::lock_guard lock(backlog_->mutex);
    backlog_->closed = true;
    backlog_->changed.notify_all();
}

// Blocks while the queue is full, as Metal does.
Ref<CommandBuffer> CommandQueue::command_buffer() {
    std::unique_lock lock(backlog_->mutex);
    while (backlog_->uncommitted + backlog_->committed.size() >= capacity_) {
        const bool timed_out = backlog_->changed.wait_for(lock, kQueuePatience) == std::cv_status::timeout;
        require(!timed_out || backlog_->uncommitted < capacity_, "this would block for ever: all ", capacity_,
                " command buffers of the queue are uncommitted");
    }
    ++backlog_->uncommitted;
    return std::make_shared<CommandBuffer>(self<CommandQueue>());
}

void CommandQueue::submit(Ref<CommandBuffer> commands) {
    const std::lock_guard lock(backlog_->mutex);
    --backlog_->uncommitted;
    backlog_->committed.push_back(std::move(commands));
    backlog_->changed.notify_all();
}

void CommandQueue::withdraw() {
    const std::lock_guard lock(backlog_->mutex);
    --backlog_->uncommitted;
    backlog_->changed.notify_all();
}

void CommandQueue::serve(const std::shared_ptr<Backlog>& backlog) {
    set_current_call("a running MTLCommandBuffer");
    while (true) {
        Ref<CommandBuffer> commands;  // outlives the lock, which the queue's destructor takes
        std::unique_lock lock(backlog->mutex);
        backlog->changed.wait(lock, [&] { return backlog->closed || !backlog->committed.empty(); });
        if (backlog->closed) {
            return;
        }
        commands = backlog->committed.front();

        lock.unlock();
        commands->execute();
        lock.lock();

        backlog->committed.pop_front();
        backlog->changed.notify_all();
    }
}

}  // namespace metalsim
