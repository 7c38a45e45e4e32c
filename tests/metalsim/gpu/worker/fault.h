// The report of a kernel's fault, which is the worker's last act.
#pragma once

#include <string>

#include "range.h"

namespace metalsim::worker {

// Turns signals into reports. Call it once, on the thread that runs kernels.
void catch_signals();

// Names the kernel that is about to run, and where its object is loaded.
void set_suspect(const std::string& kernel, Range image);

// Reports a fault at the source line that the running thread has reached, and ends the process.
[[noreturn]] void fail(const std::string& what);

}  // namespace metalsim::worker
