#include "loader.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "../channel.h"
#include "fault.h"

namespace metalsim::worker {
namespace {

// The unmapped space on either side of a buffer, so that an overrun does not land in another.
constexpr size_t kMargin = size_t{37} << 20;
constexpr size_t kMostMappings = 2048;

// Returns the addresses of the loaded object that holds `inside`.
Range image_around(Address inside) {
    Range image = {inside, 0};
    dl_iterate_phdr(
        [](dl_phdr_info* object, size_t, void* data) {
            Range whole = {object->dlpi_addr, 0};
            for (int i = 0; i < object->dlpi_phnum; ++i) {
                const auto& segment = object->dlpi_phdr[i];
                if (segment.p_type == PT_LOAD) whole.size = std::max(whole.size, segment.p_vaddr + segment.p_memsz);
            }
            Range& wanted = *static_cast<Range*>(data);
            if (!whole.contains(wanted.start)) return 0;
            wanted = whole;
            return 1;
        },
        &image);
    return image;
}

}  // namespace

const LoadedKernel& Loader::load(const std::string& object, const std::string& kernel) {
    LoadedKernel& loaded = kernels_[{object, kernel}];
    if (loaded.entry != nullptr) return loaded;
    void* library = dlopen(object.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = library == nullptr ? nullptr : dlsym(library, ("metalsim_entry_" + kernel).c_str());
    if (entry == nullptr) fail(std::string("cannot load it: ") + dlerror());
    loaded = {reinterpret_cast<EntryPoint>(entry), image_around(address_of(entry))};
    return loaded;
}

Range Loader::map(gpu::Extent extent, uint32_t index) {
    Range& mapped = mappings_[{extent.start, index}];
    if (mapped.start != 0) return mapped;
    void* space =
        mmap(nullptr, extent.size + 2 * kMargin, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    mapped = {address_of(space) + kMargin, extent.size};
    // One more byte, since an empty mapping is an error.
    if (space == MAP_FAILED ||
        mmap(bytes_at(mapped.start), extent.size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             gpu::kWorkerMemory, static_cast<off_t>(extent.start)) == MAP_FAILED) {
        fail(std::string("cannot map a buffer: ") + std::strerror(errno));
    }
    return mapped;
}

void Loader::trim() {
    if (mappings_.size() <= kMostMappings) return;
    for (const auto& [key, mapped] : mappings_) munmap(bytes_at(mapped.start - kMargin), mapped.size + 2 * kMargin);
    mappings_.clear();
}

}  // namespace metalsim::worker
