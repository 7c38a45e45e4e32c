#include "device.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "buffer.h"
#include "library.h"
#include "method.h"
#include "pipeline.h"
#include "queue.h"
#include "references.h"
#include "report.h"

namespace metalsim {
namespace {

// MTLGPUFamily.
constexpr NSInteger kFamilyApple1 = 1001;
constexpr NSInteger kFamilyApple9 = 1009;
constexpr NSInteger kFamilyMac2 = 2002;
constexpr NSInteger kFamilyMetal3 = 5001;

// The only arrays are lists of devices.
bool leads_to_device(const Holding& holding) {
    const Class* isa = &holding.object->isa();
    return isa == &Device::kClass || isa == &Array::kClass;
}

}  // namespace

const Class Device::kClass(
    "MTLDevice", &Object::kClass,
    {
        method<&Device::name>("name"),
        method<&Device::registry_id>("registryID"),
        method<&Device::supports_family>("supportsFamily:"),
        method<&Device::has_unified_memory>("hasUnifiedMemory"),
        method<&Device::max_buffer_length>("maxBufferLength"),
        method<&Device::recommended_max_working_set_size>("recommendedMaxWorkingSetSize"),
        method<&Device::max_threadgroup_memory_length>("maxThreadgroupMemoryLength"),
        method<&Device::max_threads_per_threadgroup>("maxThreadsPerThreadgroup"),
        method<&Device::new_buffer>("newBufferWithLength:options:"),
        method<&Device::new_buffer_no_copy>("newBufferWithBytesNoCopy:length:options:deallocator:"),
        method<&Device::new_library>("newLibraryWithSource:options:error:"),
        method<&Device::new_pipeline>("newComputePipelineStateWithFunction:error:"),
        method<&Device::new_queue>("newCommandQueueWithMaxCommandBufferCount:"),
    });

// A leak is an owned object of this device. Strings and the like have no device, and count when the last one goes.
void Device::abandoned() {
    const std::vector<Holding> all = holdings();
    const bool last_device = std::none_of(all.begin(), all.end(), leads_to_device);

    std::map<std::string, size_t> leaks;
    for (const Holding& holding : all) {
        const auto* child = dynamic_cast<const DeviceObject*>(holding.object.get());
        if (holding.owned > 0 && (child != nullptr ? child->device().get() == this : last_device)) {
            ++leaks[holding.object->isa().name()];
        }
    }
    std::string list;
    for (const auto& [class_name, count] : leaks) {
        list += text(list.empty() ? "" : ", ", count, " ", class_name);
    }
    if (!list.empty()) {
        report("leak: the device was released before " + list);
    }
}

bool Device::supports_family(NSInteger family) {
    if (family >= kFamilyApple1 && family <= kFamilyApple9) {
        return family - kFamilyApple1 < profile().apple_family;
    }
    require(family == kFamilyMac2 || family == kFamilyMetal3, family, " is not a modelled MTLGPUFamily");
    return family == kFamilyMac2 || profile().metal3;
}

Size Device::max_threads_per_threadgroup() {
    return {kMaxThreadsPerThreadgroup, kMaxThreadsPerThreadgroup, kMaxThreadsPerThreadgroup};
}

Ref<Buffer> Device::new_buffer(NSUInteger length, NSUInteger options) {
    return Buffer::allocate(self<Device>(), length, options);
}

Ref<Buffer> Device::new_buffer_no_copy(void* pointer, NSUInteger length, NSUInteger options, Id deallocator) {
    require(deallocator == kNil, "a deallocator block is not modelled");
    return Buffer::wrap(self<Device>(), pointer, length, options);
}

// Metal takes nil options, but then chooses a language version that is too old. So they are refused like any nil.
Ref<Library> Device::new_library(const Ref<String>& source, const Ref<CompileOptions>& options, Id* error) {
    return Library::compile(self<Device>(), source->value(), *options, error);
}

Ref<ComputePipelineState> Device::new_pipeline(const Ref<Function>& function, Id* error) {
    function->require_device(self<Device>());
    return ComputePipelineState::build(function, error);
}

Ref<CommandQueue> Device::new_queue(NSUInteger max_command_buffer_count) {
    require(max_command_buffer_count > 0, "the queue has no room for a command buffer");
    return std::make_shared<CommandQueue>(self<Device>(), max_command_buffer_count);
}

void DeviceObject::require_device(const Ref<Device>& device) const {
    require(device_ == device, "the ", isa().name(), " belongs to another device");
}

}  // namespace metalsim
