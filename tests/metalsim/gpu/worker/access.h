// What a kernel may read and write. The run build has AddressSanitizer call the worker before each access.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "races.h"
#include "range.h"

namespace metalsim::worker {

class AccessRules {
public:
    // Begins a dispatch of a kernel whose object, with its constants, is loaded at `image`.
    void begin(Range image, bool detect_races);

    // Ends it, and fails if one argument was written where another was accessed. MSL forbids them to overlap.
    void end();

    void allow_buffer(const gpu::JobBuffer& buffer, Range range);
    void allow_threadgroup_variable(const char* name, Range range);

    // Fills the threadgroup variables with NaNs, and forgets who accessed them.
    void begin_threadgroup();
    BarrierClock& clock() { return clock_; }

    // Fails unless the running thread may make the access. An atomic one has no accessor, and never races.
    void check(Address address, size_t size, bool write, std::optional<Accessor> by);

private:
    // The offsets from the first to the last of some accesses.
    struct Reach {
        size_t start = ~size_t{0};
        size_t end = 0;

        void include(size_t offset, size_t size) {
            start = std::min(start, offset);
            end = std::max(end, offset + size);
        }
        bool overlaps(Reach other) const { return std::max(start, other.start) < std::min(end, other.end); }
    };

    struct Region {
        Range range;
        bool writable = false;
        std::string name;
        std::optional<History> history;      // of a threadgroup variable
        std::optional<uint64_t> allocation;  // of a buffer that is not bytes: its start in the memory file
        Reach read;
        Reach written;
    };

    void check_race(Region& region, Address address, size_t size, bool write, Accessor by);
    void check_outside_regions(Address address, size_t size, bool write) const;
    [[noreturn]] void refuse(Address address, size_t size, bool write) const;

    bool enforced_ = false;  // not while an object that is being loaded sets its constants
    bool detect_races_ = false;
    Range image_;
    std::vector<Region> regions_;
    BarrierClock clock_;
};

inline AccessRules access_rules;

}  // namespace metalsim::worker
