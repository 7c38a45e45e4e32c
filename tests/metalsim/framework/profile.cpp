#include "profile.h"

namespace metalsim {
namespace {

// Returns an M1 with some changes.
Profile profile(const char* name, void (*change)(Profile&)) {
    Profile mac;
    mac.name = name;
    change(mac);
    return mac;
}

void make_m3(Profile& mac) {
    mac.macos = 15;
    mac.device_name = "Apple M3";
    mac.apple_family = 9;
    mac.max_buffer_length = 8 * kGiB;
    mac.working_set = 32 * kGiB / 3;
}

// The GPU of a virtual machine, such as a hosted CI runner.
void make_paravirtual(Profile& mac) {
    mac.macos = 15;
    mac.device_name = "Apple Paravirtual device";
    mac.apple_family = 5;
    mac.metal3 = false;
    mac.max_buffer_length = 7 * kGiB / 2;
    mac.working_set = 14 * kGiB / 3;
    mac.compiles_matrices = false;
    mac.compiles_bfloat = false;
}

void make_intel(Profile& mac) {
    mac.device_name = "Intel(R) Iris(TM) Plus Graphics 655";
    mac.apple_family = 0;
    mac.max_buffer_length = 1 * kGiB;
    mac.working_set = 3 * kGiB / 2;
    mac.constant_alignment = 256;
    mac.compiles_matrices = false;
    mac.execution_width = 16;
}

// Pipelines that need many registers get few threads. This is far lower than on any real GPU, so that it bites.
void make_low_thread_limit(Profile& mac) {
    mac.thread_limit = 256;
    mac.matrix_thread_limit = 32;
}

}  // namespace

const std::vector<Profile>& profiles() {
    static const std::vector<Profile> all = {
        profile("m1", [](Profile&) {}),
        profile("m3", make_m3),
        profile("paravirtual", make_paravirtual),
        profile("other-layout", [](Profile& mac) { mac.layout = gpu::FragmentLayout::row_major; }),
        profile("compile-failure", [](Profile& mac) { mac.compiles_matrices = false; }),
        profile("failing-command-buffer", [](Profile& mac) { mac.fails_command_buffers = true; }),
        profile("low-thread-limit", make_low_thread_limit),
        profile("no-default-device", [](Profile& mac) { mac.has_default_device = false; }),
        profile("no-device", [](Profile& mac) { mac.has_device = mac.has_default_device = false; }),
        profile("intel", make_intel),
        profile("old-macos", [](Profile& mac) { mac.macos = 13; }),
    };
    return all;
}

}  // namespace metalsim
