#include "access.h"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstring>

#include "fault.h"
#include "scheduler.h"

namespace metalsim::worker {
namespace {

// Any 2 or 4 of these bytes are a NaN of half, bfloat and float.
constexpr int kNanByte = 0xff;

// An access that is further than this from a region is not blamed on it.
constexpr size_t kNearby = size_t{1} << 24;

// AddressSanitizer keeps a byte of shadow for every 8: 0 if all may be accessed, and otherwise how many may.
constexpr size_t kShadowGranule = 8;
const size_t shadow_offset = [] {
    size_t scale = 0;
    size_t offset = 0;
    __asan_get_shadow_mapping(&scale, &offset);
    return offset;
}();

// Whether an access touches one of the gaps that the sanitizer puts around variables.
bool touches_gap(Address address, size_t size) {
    const auto clear = [](Address byte) { return *bytes_at(byte / kShadowGranule + shadow_offset) == std::byte{0}; };
    if (size <= 2 * kShadowGranule && clear(address) && clear(address + size - 1)) return false;
    return __asan_region_is_poisoned(bytes_at(address), size) != nullptr;
}

size_t distance(Address address, Range range) {
    if (address < range.start) return range.start - address;
    return address < range.end() ? 0 : address - range.end();
}

std::string describe_access(size_t size, bool write) {
    return (write ? "write of " : "read of ") + std::to_string(size) + (size == 1 ? " byte" : " bytes");
}

std::string describe_access(Address address, size_t size, bool write, Range range, const std::string& name) {
    const auto offset = static_cast<ptrdiff_t>(address - range.start);
    return describe_access(size, write) + " at offset " + std::to_string(offset) + " of " + name;
}

[[noreturn]] void fail_race(const std::string& access, Race race) {
    fail("race: " + access + (race.written ? ", written by " : ", read by ") + race.with.describe() +
         " with no mem_threadgroup barrier between");
}

void check_thread_access(Address address, size_t size, bool write) {
    if (size > 0) access_rules.check(address, size, write, scheduler.accessor());
}

}  // namespace

void AccessRules::begin(Range image, bool detect_races) {
    enforced_ = true;
    detect_races_ = detect_races;
    image_ = image;
    clock_ = {};
}

void AccessRules::end() {
    for (const Region& writer : regions_) {
        for (const Region& other : regions_) {
            if (&other == &writer || !writer.allocation || writer.allocation != other.allocation) continue;
            if (writer.written.overlaps(other.read) || writer.written.overlaps(other.written)) {
                fail(writer.name + " is written where it overlaps " + other.name + ", and arguments must not alias");
            }
        }
    }
    regions_.clear();
    enforced_ = false;
}

void AccessRules::allow_buffer(const gpu::JobBuffer& buffer, Range range) {
    Region& region = regions_.emplace_back();
    region.range = range;
    region.writable = buffer.writable;
    region.name = "buffer " + buffer.name;
    if (buffer.in_file) region.allocation = buffer.extent.start;
}

void AccessRules::allow_threadgroup_variable(const char* name, Range range) {
    const auto same = [&](const Region& region) { return region.range.start == range.start; };
    if (std::any_of(regions_.begin(), regions_.end(), same)) return;
    std::memset(bytes_at(range.start), kNanByte, range.size);
    // These go first, since they are accessed most.
    Region& region = *regions_.emplace(regions_.begin());
    region.range = range;
    region.writable = true;
    region.name = std::string("threadgroup variable ") + name;
    region.history.emplace(range.size);
}

void AccessRules::begin_threadgroup() {
    for (const Region& region : regions_) {
        if (region.history) std::memset(bytes_at(region.range.start), kNanByte, region.range.size);
    }
    clock_.pass_threadgroup_barrier();
}

void AccessRules::check(Address address, size_t size, bool write, std::optional<Accessor> by) {
    if (scheduler.stack().contains(address, size)) {
        if (touches_gap(address, size)) refuse(address, size, write);
        return;
    }
    for (Region& region : regions_) {
        if (!region.range.contains(address, size) || (write && !region.writable)) continue;
        (write ? region.written : region.read).include(address - region.range.start, size);
        if (detect_races_ && by) check_race(region, address, size, write, *by);
        return;
    }
    check_outside_regions(address, size, write);
}

void AccessRules::check_race(Region& region, Address address, size_t size, bool write, Accessor by) {
    if (!region.history) return;
    const std::optional<Race> race = region.history->record(address - region.range.start, size, write, by, clock_);
    if (race) fail_race(describe_access(address, size, write, region.range, region.name), *race);
}

void AccessRules::check_outside_regions(Address address, size_t size, bool write) const {
    const bool reads_constant = !write && image_.contains(address, size) && !touches_gap(address, size);
    if (enforced_ && !reads_constant) refuse(address, size, write);
}

void AccessRules::refuse(Address address, size_t size, bool write) const {
    if (scheduler.stack().contains(address)) {
        fail(describe_access(size, write) + " outside the variables of thread memory");
    }
    const auto nearest = std::min_element(regions_.begin(), regions_.end(), [&](const Region& a, const Region& b) {
        return distance(address, a.range) < distance(address, b.range);
    });
    if (nearest == regions_.end() || distance(address, nearest->range) > kNearby) {
        fail(describe_access(size, write) + (image_.contains(address) ? " outside the constants, or to one of them"
                                                                      : " far outside every buffer and variable"));
    }
    const std::string access = describe_access(address, size, write, nearest->range, nearest->name);
    if (nearest->range.contains(address, size)) fail(access + ", which is read-only");
    fail(access + ", which has " + std::to_string(nearest->range.size) + " bytes");
}

extern "C" {

#define METALSIM_ACCESSES_OF(size)                                                           \
    void metalsim_load##size(Address address) { check_thread_access(address, size, false); } \
    void metalsim_store##size(Address address) { check_thread_access(address, size, true); }

METALSIM_ACCESSES_OF(1)
METALSIM_ACCESSES_OF(2)
METALSIM_ACCESSES_OF(4)
METALSIM_ACCESSES_OF(8)
METALSIM_ACCESSES_OF(16)

void metalsim_loadN(Address address, size_t size) { check_thread_access(address, size, false); }

void metalsim_storeN(Address address, size_t size) { check_thread_access(address, size, true); }

void* metalsim_memmove(void* destination, const void* source, size_t size) {
    check_thread_access(address_of(source), size, false);
    check_thread_access(address_of(destination), size, true);
    return std::memmove(destination, source, size);
}

void* metalsim_memcpy(void* destination, const void* source, size_t size) {
    return metalsim_memmove(destination, source, size);
}

void* metalsim_memset(void* destination, int value, size_t size) {
    check_thread_access(address_of(destination), size, true);
    return std::memset(destination, value, size);
}

void metalsim_atomic_access(Address object, bool write) {
    access_rules.check(object, sizeof(Word), write, std::nullopt);
}

void metalsim_declare_threadgroup(Address variable, Bits size, const char* name) {
    access_rules.allow_threadgroup_variable(name, {variable, size});
}

}  // extern "C"

}  // namespace metalsim::worker
