// Runs a grid, one threadgroup at a time. Each thread is a fiber that runs until it must wait for others.
//
// A SIMD-group goes as far as it can, to a threadgroup barrier or to its end, before the next one starts. That is
// the schedule in which a missing barrier does most harm.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "../job.h"
#include "fiber.h"
#include "races.h"
#include "range.h"

namespace metalsim::worker {

using EntryPoint = void (*)(const Invocation&);

// A set of the lanes of one SIMD-group, a bit each.
using LaneSet = uint32_t;
constexpr LaneSet kAllLanes = ~LaneSet{0};

inline bool has_lane(LaneSet lanes, uint32_t lane) { return lane < kLanes && (lanes >> lane & 1) != 0; }

inline uint32_t lowest_lane(LaneSet lanes) { return __builtin_ctz(lanes); }

// What a lane brings to a meeting, and what it takes away.
struct Exchange {
    std::array<Bits, 3> operands = {};
    Bits result = 0;
};
using Exchanges = std::array<Exchange, kLanes>;

// Whether a meeting can go ahead without some lanes.
enum class Attendance : uint8_t { active_lanes, every_lane };

class Scheduler {
public:
    void run(const gpu::Job& job, EntryPoint entry, const Invocation& buffers);

    // The rest is for the thread that is running.
    bool running() const { return group_ != nullptr; }
    uint32_t lane() const { return accessor_.lane; }
    Accessor accessor() const { return accessor_; }
    Range stack() const { return stack_; }
    gpu::FragmentLayout layout() const { return job_->layout; }
    std::string describe_thread() const;

    // Waits for the other lanes of the SIMD-group that come to the site. The first of them to go on calls
    // `work(exchanges, lanes)` for them all, so that a fault is reported at this call.
    template <typename Work>
    Bits meet(const char* name, Site site, Attendance attendance, std::array<Bits, 3> operands, Work work) {
        Exchange& own = group_->exchanges[lane()];
        own.operands = operands;
        wait_for_lanes(site, attendance);
        if (const LaneSet lanes = std::exchange(just_met_, 0); lanes != 0) {
            if (attendance == Attendance::every_lane && lanes != group_->members) fail_divergent(name, lanes);
            work(group_->exchanges, lanes);
        }
        return own.result;
    }

    void wait_for_threadgroup(Site site, bool orders_memory);

private:
    struct SimdGroup {
        uint16_t index = 0;
        LaneSet members = 0;  // all but the last SIMD-group of a threadgroup are full
        LaneSet meeting = 0;
        LaneSet needing_every_lane = 0;
        LaneSet at_barrier = 0;  // a member that is neither here nor meeting, nor has a turn to come, has returned
        std::array<Context, kLanes> contexts = {};
        std::array<Site, kLanes> sites = {};
        std::array<Range, kLanes> stacks = {};
        Exchanges exchanges = {};
    };

    void prepare_threads();
    void run_threadgroup();
    void advance(SimdGroup& group, LaneSet lanes);
    static LaneSet next_meeting(const SimdGroup& group);
    bool pass_barrier();

    static void thread_main();
    void wait_for_lanes(Site site, Attendance attendance);
    Context next_turn();
    void yield();
    [[noreturn]] void fail_divergent(const char* name, LaneSet lanes) const;

    // Position i of `count` in the job's order.
    uint32_t in_order(uint32_t i, uint32_t count) const { return descending_ ? count - 1 - i : i; }

    const gpu::Job* job_ = nullptr;
    bool descending_ = false;
    EntryPoint entry_ = nullptr;
    Invocation invocation_ = {};
    uint32_t group_count_ = 0;
    std::array<SimdGroup, gpu::kMaxThreads / kLanes> groups_;

    Context own_context_ = nullptr;
    SimdGroup* group_ = nullptr;
    LaneSet turns_ = 0;  // the lanes of group_ that are still to run
    Accessor accessor_;
    Range stack_;

    LaneSet just_met_ = 0;
    bool barrier_orders_memory_ = true;
    std::string barrier_fault_;  // for a waiting thread to report from its own line
};

inline Scheduler scheduler;

}  // namespace metalsim::worker
