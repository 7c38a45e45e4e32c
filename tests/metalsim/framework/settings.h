// What the METALSIM_ variables ask for. A device reads them when it is listed and keeps them, so a test may change
// them between devices. An empty variable counts as unset.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "../gpu/client.h"
#include "profile.h"

namespace metalsim {

// Picks out the sources that contain a text. An empty text picks none.
struct SourceFilter {
    std::string text;

    bool matches(const std::string& source) const { return !text.empty() && source.find(text) != std::string::npos; }
};

// Picks out a device's command buffers, which are numbered from 1 as they are committed: "3" or "3+".
struct CommandBufferFilter {
    uint64_t first = 0;  // 0 picks none
    bool and_later = false;

    bool matches(uint64_t number) const { return first != 0 && (number == first || (and_later && number > first)); }
};

struct Settings {
    Profile profile;                           // PROFILE, with THREAD_LIMIT applied
    gpu::Order order = gpu::Order::ascending;  // LANES
    bool fast_math = false;                    // FAST_MATH: on, whatever the compile options say
    std::chrono::milliseconds latency{0};      // LATENCY_MS: the wait before each command buffer runs
    uint64_t memory = 0;                       // MEMORY: the bytes that a device can allocate

    SourceFilter fail_source;                 // FAIL_SOURCE: these do not compile
    SourceFilter skip_source;                 // SKIP_SOURCE: dispatches of these silently do nothing
    SourceFilter fail_dispatch;               // FAIL_DISPATCH: dispatches of these fail their command buffer
    CommandBufferFilter fail_command_buffer;  // FAIL_COMMAND_BUFFER: these fail without running
    int64_t fail_code = 0;                    // FAIL_CODE: the MTLCommandBufferError of the last two
};

// Reads the environment. A value that makes no sense is reported, and ends the process.
Settings read_settings();

}  // namespace metalsim
