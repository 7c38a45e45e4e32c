// The process in which kernels run. It takes jobs from its socket until that closes or a kernel faults.

#include <poll.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>
#include <vector>

#include "../channel.h"
#include "../job.h"
#include "access.h"
#include "fault.h"
#include "loader.h"
#include "scheduler.h"

namespace metalsim::worker {
namespace {

// Ends the process when the client goes, even in the middle of a kernel. A parent-death signal would not do: it
// comes when the thread that started the worker ends.
void watch_client() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pollfd socket = {gpu::kWorkerSocket, POLLRDHUP, 0};
    while (poll(&socket, 1, -1) <= 0) {
    }
    _exit(0);
}

// 0 is no limit.
void limit_cpu_time(uint32_t seconds) {
    itimerval timer = {};
    timer.it_value.tv_sec = seconds;
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

void run_job(const gpu::Job& job, Loader& loader) {
    set_suspect(job.kernel, {});
    const LoadedKernel& kernel = loader.load(job.object, job.kernel);
    set_suspect(job.kernel, kernel.image);

    access_rules.begin(kernel.image, job.detect_races);
    Invocation invocation = {};
    // Bytes get blocks of their own, for the alignment of the widest type.
    struct alignas(32) Block {
        std::array<char, 32> bytes;
    };
    std::vector<std::vector<Block>> copies;
    for (const gpu::JobBuffer& buffer : job.buffers) {
        Range range;
        if (buffer.in_file) {
            range = loader.map(buffer.extent, buffer.index);
        } else {
            Block* copy = copies.emplace_back(buffer.bytes.size() / sizeof(Block) + 1).data();
            std::memcpy(copy, buffer.bytes.data(), buffer.bytes.size());
            range = {address_of(copy), buffer.bytes.size()};
        }
        access_rules.allow_buffer(buffer, range);
        invocation.buffers[buffer.index] = range.start + buffer.offset;
    }

    limit_cpu_time(job.cpu_seconds);
    scheduler.run(job, kernel.entry, invocation);
    limit_cpu_time(0);
    access_rules.end();
    loader.trim();
}

void serve() {
    // An interrupt at the terminal is the client's to handle.
    std::signal(SIGINT, SIG_IGN);
    catch_signals();
    std::thread(watch_client).detach();

    Loader loader;
    while (const std::optional<std::string> message = gpu::receive_message(gpu::kWorkerSocket)) {
        gpu::Job job;
        gpu::MessageReader reader(*message);
        gpu::transfer_job(job, reader);
        run_job(job, loader);
        gpu::send_message(gpu::kWorkerSocket, "");
    }
}

}  // namespace
}  // namespace metalsim::worker

int main() { metalsim::worker::serve(); }
