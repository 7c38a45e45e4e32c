#include "scheduler.h"

#include <sys/mman.h>

#include <algorithm>
#include <tuple>

#include "access.h"
#include "fault.h"

namespace metalsim::worker {
namespace {

// Only the pages of a stack that a kernel touches take memory.
constexpr size_t kStackSize = size_t{1} << 20;
constexpr size_t kStackGuard = size_t{1} << 16;

Range allocate_stack(uint32_t thread) {
    void* memory = mmap(nullptr, kStackGuard + kStackSize, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, kStackGuard, PROT_NONE) != 0) fail("no memory for a thread's stack");
    // Stacks that all ended at a page's end would compete for the same few cache lines.
    const size_t stagger = size_t{thread % 64} * 320;
    return {address_of(memory) + kStackGuard, kStackSize - stagger};
}

bool operator==(Site a, Site b) { return a.line == b.line && a.column == b.column; }

}  // namespace

void Scheduler::run(const gpu::Job& job, EntryPoint entry, const Invocation& buffers) {
    job_ = &job;
    descending_ = job.order == gpu::Order::descending;
    entry_ = entry;
    invocation_ = buffers;
    prepare_threads();

    const auto [width, height, depth] = job.threadgroups;
    Word* position = invocation_.threadgroup_position_in_grid;
    for (uint32_t z = 0; z < depth; ++z) {
        for (uint32_t y = 0; y < height; ++y) {
            for (uint32_t x = 0; x < width; ++x) {
                position[0] = in_order(x, width);
                position[1] = in_order(y, height);
                position[2] = in_order(z, depth);
                run_threadgroup();
            }
        }
    }
    group_ = nullptr;
    stack_ = {};
}

void Scheduler::prepare_threads() {
    const uint32_t threads = job_->threads[0] * job_->threads[1] * job_->threads[2];
    group_count_ = (threads + kLanes - 1) / kLanes;
    for (uint32_t index = 0; index < group_count_; ++index) {
        SimdGroup& group = groups_[index];
        group.index = index;
        group.members = kAllLanes >> (kLanes - std::min(kLanes, threads - index * kLanes));
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            if (group.stacks[lane].size == 0) group.stacks[lane] = allocate_stack(index * kLanes + lane);
        }
    }
    for (int axis = 0; axis < 3; ++axis) {
        invocation_.threadgroups_per_grid[axis] = job_->threadgroups[axis];
        invocation_.threads_per_threadgroup[axis] = job_->threads[axis];
        invocation_.threads_per_grid[axis] = job_->threadgroups[axis] * job_->threads[axis];
    }
    invocation_.simdgroups_per_threadgroup[0] = group_count_;
    invocation_.threads_per_simdgroup[0] = kLanes;
}

void Scheduler::run_threadgroup() {
    access_rules.begin_threadgroup();
    for (uint32_t index = 0; index < group_count_; ++index) {
        SimdGroup& group = groups_[index];
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            group.contexts[lane] = make_context(bytes_at(group.stacks[lane].end()), thread_main);
        }
    }
    do {
        barrier_orders_memory_ = true;
        for (uint32_t i = 0; i < group_count_; ++i) {
            SimdGroup& group = groups_[in_order(i, group_count_)];
            group.at_barrier = 0;
            advance(group, group.members);
        }
    } while (pass_barrier());
}

// Runs the lanes, and then each meeting's, until all have returned or wait for the threadgroup.
void Scheduler::advance(SimdGroup& group, LaneSet lanes) {
    group_ = &group;
    accessor_.simdgroup = group.index;
    while (lanes != 0) {
        turns_ = lanes;
        metalsim_switch_context(&own_context_, next_turn());
        lanes = just_met_ = next_meeting(group);
        group.meeting &= ~lanes;
        group.needing_every_lane &= ~lanes;
    }
}

// Lanes that wait at different sites have diverged. Those that can do without the others go first, and of these
// the earliest in the source, since the others are likely to be waiting where the branches join.
LaneSet Scheduler::next_meeting(const SimdGroup& group) {
    const auto lanes_at = [&](Site site) {
        LaneSet lanes = 0;
        for (uint32_t lane = 0; lane < kLanes; ++lane) lanes |= LaneSet{group.sites[lane] == site} << lane;
        return lanes & group.meeting;
    };
    const auto rank = [&](uint32_t lane) {
        return std::tuple(has_lane(group.needing_every_lane, lane), group.sites[lane].line, group.sites[lane].column);
    };
    LaneSet chosen = 0;
    for (LaneSet rest = group.meeting; rest != 0;) {
        const LaneSet together = lanes_at(group.sites[lowest_lane(rest)]);
        if (chosen == 0 || rank(lowest_lane(together)) < rank(lowest_lane(chosen))) chosen = together;
        rest &= ~together;
    }
    return chosen;
}

// Returns whether the threads wait at a barrier, and fails unless either none does or all do at the same one.
bool Scheduler::pass_barrier() {
    const auto end = groups_.begin() + group_count_;
    const auto first = std::find_if(groups_.begin(), end, [](const SimdGroup& group) { return group.at_barrier != 0; });
    if (first == end) return false;
    const uint32_t witness = lowest_lane(first->at_barrier);

    for (auto group = groups_.begin(); group != end; ++group) {
        for (uint32_t lane = 0; has_lane(group->members, lane); ++lane) {
            const bool waits = has_lane(group->at_barrier, lane);
            if (waits && group->sites[lane] == first->sites[witness]) continue;
            barrier_fault_ = "divergent threadgroup_barrier: thread " + std::to_string(group->index * kLanes + lane) +
                             (waits ? " is at the one on line " + std::to_string(group->sites[lane].line)
                                    : " has returned without reaching it");
            advance(*first, LaneSet{1} << witness);
        }
    }
    if (barrier_orders_memory_) access_rules.clock().pass_threadgroup_barrier();
    return true;
}

void Scheduler::thread_main() {
    // The entry point reads its arguments before any other thread runs, so all can share them.
    Invocation& invocation = scheduler.invocation_;
    const Accessor self = scheduler.accessor_;
    const Word index = self.simdgroup * kLanes + self.lane;
    invocation.thread_index_in_threadgroup[0] = index;
    invocation.thread_index_in_simdgroup[0] = self.lane;
    invocation.simdgroup_index_in_threadgroup[0] = self.simdgroup;
    Word rest = index;
    for (int axis = 0; axis < 3; ++axis) {
        const Word size = invocation.threads_per_threadgroup[axis];
        invocation.thread_position_in_threadgroup[axis] = rest % size;
        invocation.thread_position_in_grid[axis] = invocation.threadgroup_position_in_grid[axis] * size + rest % size;
        rest /= size;
    }
    scheduler.entry_(invocation);
    scheduler.yield();
}

void Scheduler::wait_for_lanes(Site site, Attendance attendance) {
    group_->sites[lane()] = site;
    group_->meeting |= LaneSet{1} << lane();
    if (attendance == Attendance::every_lane) group_->needing_every_lane |= LaneSet{1} << lane();
    yield();
}

void Scheduler::wait_for_threadgroup(Site site, bool orders_memory) {
    group_->sites[lane()] = site;
    group_->at_barrier |= LaneSet{1} << lane();
    barrier_orders_memory_ = barrier_orders_memory_ && orders_memory;
    yield();
    if (!barrier_fault_.empty()) fail(barrier_fault_);
}

// Makes the next lane the running one. After the last comes the scheduler itself.
Context Scheduler::next_turn() {
    if (turns_ == 0) return own_context_;
    const uint32_t next = descending_ ? kLanes - 1 - __builtin_clz(turns_) : lowest_lane(turns_);
    turns_ &= ~(LaneSet{1} << next);
    accessor_.lane = next;
    stack_ = group_->stacks[next];
    return group_->contexts[next];
}

void Scheduler::yield() {
    Context* own = &group_->contexts[lane()];
    metalsim_switch_context(own, next_turn());
}

void Scheduler::fail_divergent(const char* name, LaneSet lanes) const {
    const uint32_t absent = lowest_lane(group_->members & ~lanes);
    const bool waits = has_lane(group_->meeting | group_->at_barrier, absent);
    fail(
        std::string("divergent ") + name + ": lane " + std::to_string(absent) +
        (waits ? " waits on line " + std::to_string(group_->sites[absent].line) : " has returned without reaching it"));
}

std::string Scheduler::describe_thread() const {
    const Word* position = invocation_.threadgroup_position_in_grid;
    return accessor_.describe() + " of threadgroup " + std::to_string(position[0]) + "," + std::to_string(position[1]) +
           "," + std::to_string(position[2]);
}

extern "C" {

void metalsim_threadgroup_barrier(bool orders_threadgroup_memory, Site site) {
    scheduler.wait_for_threadgroup(site, orders_threadgroup_memory);
}

void metalsim_simdgroup_barrier(bool orders_threadgroup_memory, Site site) {
    scheduler.meet("simdgroup_barrier", site, Attendance::every_lane, {}, [&](Exchanges&, LaneSet) {
        if (orders_threadgroup_memory) access_rules.clock().pass_simdgroup_barrier(scheduler.accessor().simdgroup);
    });
}

}  // extern "C"

}  // namespace metalsim::worker
