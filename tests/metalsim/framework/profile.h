// The Macs that the emulator can pose as.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../gpu/client.h"

namespace metalsim {

// Limits that every profile shares.
constexpr uint64_t kMaxThreadsPerThreadgroup = 1024;
constexpr uint64_t kMaxThreadgroupMemory = 32768;
constexpr uint64_t kMaxSetBytesLength = 4096;
constexpr uint64_t kBufferIndices = 31;

constexpr uint64_t kGiB = uint64_t{1} << 30;

// A Mac and its GPU. The defaults describe an M1 with 8 GB on macOS 14.
struct Profile {
    std::string name;

    int macos = 14;
    bool has_device = true;
    bool has_default_device = true;

    std::string device_name = "Apple M1";
    int apple_family = 7;  // 0 for a GPU that is not Apple's
    bool metal3 = true;
    uint64_t max_buffer_length = 4 * kGiB;
    uint64_t working_set = 16 * kGiB / 3;
    uint64_t constant_alignment = 4;  // of a buffer's offset, for an argument in the constant space

    bool compiles_matrices = true;
    bool compiles_bfloat = true;
    gpu::FragmentLayout layout = gpu::FragmentLayout::apple;
    uint64_t execution_width = 32;  // only reported: kernels always run 32 lanes wide
    uint64_t thread_limit = kMaxThreadsPerThreadgroup;
    uint64_t matrix_thread_limit = kMaxThreadsPerThreadgroup;  // for pipelines that use simdgroup matrices

    bool fails_command_buffers = false;
};

// Every profile. The first is the default.
const std::vector<Profile>& profiles();

}  // namespace metalsim
