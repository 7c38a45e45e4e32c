// MTLDevice, and the base of the objects that it makes.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "../gpu/client.h"
#include "foundation.h"
#include "object.h"
#include "settings.h"

namespace metalsim {

class Buffer;
class CommandQueue;
class CompileOptions;
class ComputePipelineState;
class Function;
class Library;

// MTLSize.
struct Size {
    NSUInteger width;
    NSUInteger height;
    NSUInteger depth;
};

// A Mac has one object for each GPU. Here every listing makes a new one with the same registry ID, so that each user
// of the GPU has its own settings and its own check for leaks.
class Device final : public Object {
public:
    static const Class kClass;

    explicit Device(Settings settings) : Object(kClass), settings_(std::move(settings)) {}

    const Settings& settings() const { return settings_; }
    const Profile& profile() const { return settings_.profile; }
    gpu::Device& gpu() { return gpu_; }

    // The bytes of its live buffers, apart from those over the caller's pages.
    std::atomic<uint64_t>& allocated() { return allocated_; }

    // Returns the number of a command buffer that is being committed, from 1.
    uint64_t count_commit() { return ++commits_; }

    // Reports leaks. This is the last chance, since Go exits without running destructors.
    void abandoned() override;

private:
    Ref<String> name() { return std::make_shared<String>(profile().device_name); }
    uint64_t registry_id() { return 0x1000004D2; }
    bool supports_family(NSInteger family);
    bool has_unified_memory() { return true; }
    NSUInteger max_buffer_length() { return profile().max_buffer_length; }
    uint64_t recommended_max_working_set_size() { return profile().working_set; }
    NSUInteger max_threadgroup_memory_length() { return kMaxThreadgroupMemory; }
    Size max_threads_per_threadgroup();

    Ref<Buffer> new_buffer(NSUInteger length, NSUInteger options);
    Ref<Buffer> new_buffer_no_copy(void* pointer, NSUInteger length, NSUInteger options, Id deallocator);
    Ref<Library> new_library(const Ref<String>& source, const Ref<CompileOptions>& options, Id* error);
    Ref<ComputePipelineState> new_pipeline(const Ref<Function>& function, Id* error);
    Ref<CommandQueue> new_queue(NSUInteger max_command_buffer_count);

    const Settings settings_;
    gpu::Device gpu_;
    std::atomic<uint64_t> allocated_{0};
    std::atomic<uint64_t> commits_{0};
};

// An object that belongs to a device.
class DeviceObject : public Object {
public:
    DeviceObject(const Class& isa, Ref<Device> device) : Object(isa), device_(std::move(device)) {}

    const Ref<Device>& device() const { return device_; }

    // Aborts unless the object belongs to the device.
    void require_device(const Ref<Device>& device) const;

private:
    const Ref<Device> device_;
};

}  // namespace metalsim
