// A dispatch as the worker is given it. The reply is empty, or the report of a fault after which the worker ends.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "client.h"

namespace metalsim::gpu {

constexpr uint32_t kMaxThreads = 1024;

// A part of the device's memory file. No two allocations ever start at one place.
struct Extent {
    uint64_t start = 0;
    uint64_t size = 0;
};

struct JobBuffer {
    std::string name;
    uint32_t index = 0;
    bool writable = false;
    bool in_file = false;  // and otherwise in `bytes`
    Extent extent;
    uint64_t offset = 0;
    std::string bytes;
};

struct Job {
    std::string object;
    std::string kernel;
    std::array<uint32_t, 3> threadgroups = {};
    std::array<uint32_t, 3> threads = {};
    Order order = Order::ascending;
    FragmentLayout layout = FragmentLayout::apple;
    bool detect_races = true;
    uint32_t cpu_seconds = 0;
    std::vector<JobBuffer> buffers;
};

// Gives every field to a MessageWriter or a MessageReader.
template <typename Transfer>
void transfer_job(Job& job, Transfer& transfer) {
    const auto each = [&](auto&... fields) { (transfer(fields), ...); };
    uint64_t count = job.buffers.size();
    each(job.object, job.kernel, job.threadgroups, job.threads, job.order, job.layout, job.detect_races,
         job.cpu_seconds, count);
    job.buffers.resize(count);
    for (JobBuffer& buffer : job.buffers) {
        each(buffer.name, buffer.index, buffer.writable, buffer.in_file, buffer.extent, buffer.offset, buffer.bytes);
    }
}

}  // namespace metalsim::gpu
