#include "buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "method.h"
#include "report.h"

namespace metalsim {
namespace {

// MTLResourceOptions: shared storage, with the default cache mode and hazard tracking.
constexpr NSUInteger kResourceStorageModeShared = 0;

// Metal clears a new buffer, but weft reuses buffers and so must not lean on that. The poison is a NaN in every
// floating-point type. It has a limit so that a huge buffer which is hardly used costs little memory.
constexpr int kPoison = 0xFF;
constexpr NSUInteger kMaxPoisonedBytes = kGiB / 4;

void check_buffer_request(const Device& device, NSUInteger length, NSUInteger options) {
    const NSUInteger limit = device.profile().max_buffer_length;
    require(length > 0, "the length is 0");
    require(length <= limit, "the length ", length, " exceeds maxBufferLength, ", limit);
    require(options == kResourceStorageModeShared, "the options ", options, " are not MTLResourceStorageModeShared");
}

void require_mapped(void* pages, NSUInteger length) {
    require(msync(pages, length, MS_ASYNC) == 0, "the pages of a no-copy buffer are not mapped");
}

}  // namespace

const Class Buffer::kClass("MTLBuffer", &Object::kClass, {method<&Buffer::contents>("contents")});

Ref<Buffer> Buffer::allocate(const Ref<Device>& device, NSUInteger length, NSUInteger options) {
    check_buffer_request(*device, length, options);
    if (device->allocated() + length > device->settings().memory) {
        return nullptr;
    }
    std::shared_ptr<gpu::Memory> memory = device->gpu().allocate(length);
    if (!memory) {
        return nullptr;
    }
    std::memset(memory->data(), kPoison, std::min(length, kMaxPoisonedBytes));
    return std::make_shared<Buffer>(device, std::move(memory), nullptr);
}

Ref<Buffer> Buffer::wrap(const Ref<Device>& device, void* pages, NSUInteger length, NSUInteger options) {
    check_buffer_request(*device, length, options);
    const auto page_size = static_cast<NSUInteger>(getpagesize());
    require(reinterpret_cast<uintptr_t>(pages) % page_size == 0, "the pointer is not page-aligned");
    require(length % page_size == 0, "the length ", length, " is not a multiple of the page size, ", page_size);
    require_mapped(pages, length);

    std::shared_ptr<gpu::Memory> mirror = device->gpu().allocate(length);
    return mirror ? std::make_shared<Buffer>(device, std::move(mirror), pages) : nullptr;
}

Buffer::Buffer(const Ref<Device>& device, std::shared_ptr<gpu::Memory> memory, void* pages)
    : DeviceObject(kClass, device), memory_(std::move(memory)), pages_(pages) {
    if (!is_no_copy()) {
        device->allocated() += length();
    }
}

Buffer::~Buffer() {
    if (!is_no_copy()) {
        device()->allocated() -= length();
    }
}

void Buffer::begin_use() {
    const std::lock_guard lock(mutex_);
    if (uses_++ == 0 && is_no_copy() && !mirror_is_current()) {
        std::memcpy(memory_->data(), pages_, length());
    }
}

void Buffer::end_use() {
    const std::lock_guard lock(mutex_);
    require(!is_no_copy() || mirror_is_current(), "the pages of a no-copy buffer were written while it was in use");
    --uses_;
}

void Buffer::abandoned() {
    if (is_no_copy()) {
        require_mapped(pages_, length());
    }
}

bool Buffer::mirror_is_current() const {
    require_mapped(pages_, length());
    return std::memcmp(memory_->data(), pages_, length()) == 0;
}

}  // namespace metalsim
