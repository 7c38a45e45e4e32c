#include "races.h"

namespace metalsim::worker {

std::string Accessor::describe() const {
    if (simdgroup == kSeveral) return "threads of several SIMD-groups";
    if (lane == kSeveral) return "lanes of SIMD-group " + std::to_string(simdgroup);
    return "thread " + std::to_string(simdgroup * kLanes + lane);
}

std::optional<Race> History::record(size_t offset, size_t size, bool write, Accessor by, const BarrierClock& clock) {
    while (((offset | size) & ((size_t{1} << shift_) - 1)) != 0) split_cells();

    for (size_t index = offset >> shift_; index < (offset + size) >> shift_; ++index) {
        Cell& cell = cells_[index];
        if (!clock.precedes(cell.write, by)) return Race{cell.write.by, true};
        const bool after_reads = clock.precedes(cell.reads, by);
        if (write && !after_reads) return Race{cell.reads.by, false};

        if (write) {
            cell.write = {clock.now(), by};
        } else if (after_reads) {
            cell.reads = {clock.now(), by};
        } else {
            const uint16_t simdgroup = cell.reads.by.simdgroup == by.simdgroup ? by.simdgroup : Accessor::kSeveral;
            cell.reads = {clock.now(), {simdgroup, Accessor::kSeveral}};
        }
    }
    return std::nullopt;
}

void History::split_cells() {
    std::vector<Cell> halves(2 * cells_.size());
    for (size_t i = 0; i < halves.size(); ++i) halves[i] = cells_[i / 2];
    cells_ = std::move(halves);
    --shift_;
}

}  // namespace metalsim::worker
