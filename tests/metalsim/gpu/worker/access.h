// What a kernel may read and write. The run build has AddressSanitizer call the worker before each access.
#pragma once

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
    void end() {
        regions_.clear();
        enforced_ = false;
    }

    void allow_buffer(const std::string& name, Range range, bool writable);
    void allow_threadgroup_variable(const char* name, Range range);

    // Fills the threadgroup variables with NaNs, and forgets who accessed them.
    void begin_threadgroup();
    BarrierClock& clock() { return clock_; }

    // Fails unless the running thread may make the access. An atomic one has no accessor, and never races.
    void check(Address address, size_t size, bool write, std::optional<Accessor> by);

private:
    struct Region {
        Range range;
        bool writable = false;
        bool threadgroup = false;
        std::string name;
        History history{0};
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
