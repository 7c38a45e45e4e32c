// Finds races in threadgroup memory: two threads' accesses to the same bytes, one of them a write, with no barrier
// between them that has mem_threadgroup. Whatever order the threads run in, the later access shows the race.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../../include/metalsim/abi.h"
#include "../job.h"

namespace metalsim::worker {

// Who made an access, or several reads: one thread, some lanes of one SIMD-group, or threads of several.
struct Accessor {
    static constexpr uint16_t kSeveral = 0xffff;

    uint16_t simdgroup = kSeveral;
    uint16_t lane = kSeveral;

    std::string describe() const;
};

struct Access {
    uint32_t time = 0;
    Accessor by;
};

// The time, which each barrier advances, and when the threads last met.
class BarrierClock {
public:
    void pass_threadgroup_barrier() { threadgroup_ = ++now_; }
    void pass_simdgroup_barrier(uint32_t simdgroup) { simdgroups_[simdgroup] = ++now_; }
    uint32_t now() const { return now_; }

    // Whether an earlier access is sure to come before what `by` does now.
    bool precedes(Access earlier, Accessor by) const {
        if (earlier.time < threadgroup_) return true;
        if (earlier.by.simdgroup != by.simdgroup) return false;
        return earlier.time < simdgroups_[by.simdgroup] ||
               (earlier.by.lane == by.lane && by.lane != Accessor::kSeveral);
    }

private:
    uint32_t now_ = 0;
    uint32_t threadgroup_ = 0;
    std::array<uint32_t, gpu::kMaxThreads / kLanes> simdgroups_ = {};
};

// What an access races with.
struct Race {
    Accessor with;
    bool written = false;
};

// The last accesses to each part of one variable.
class History {
public:
    explicit History(size_t size) : cells_((size >> kWidestCell) + 1) {}

    std::optional<Race> record(size_t offset, size_t size, bool write, Accessor by, const BarrierClock& clock);

private:
    struct Cell {
        Access write;
        Access reads;
    };

    // A cell covers 2^shift_ bytes. Cells start as wide as a float4, and split as narrower accesses come.
    static constexpr unsigned kWidestCell = 4;
    void split_cells();

    unsigned shift_ = kWidestCell;
    std::vector<Cell> cells_;
};

}  // namespace metalsim::worker
