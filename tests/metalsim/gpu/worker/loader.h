// Brings kernels and the device's memory into the worker, and keeps them for later dispatches.
#pragma once

#include <map>
#include <string>

#include "../job.h"
#include "range.h"
#include "scheduler.h"

namespace metalsim::worker {

struct LoadedKernel {
    EntryPoint entry = nullptr;
    Range image;
};

class Loader {
public:
    const LoadedKernel& load(const std::string& object, const std::string& kernel);

    // Each buffer index gets a mapping of its own, so that an address tells which argument it came from.
    // The range stays mapped until the next call of trim.
    Range map(gpu::Extent extent, uint32_t index);

    // Unmaps everything if there is much, since the worker is not told what the client has freed.
    void trim();

private:
    std::map<std::pair<std::string, std::string>, LoadedKernel> kernels_;
    std::map<std::pair<uint64_t, uint32_t>, Range> mappings_;  // by start in the file, and index
};

}  // namespace metalsim::worker
