// The SIMD-group functions: votes, reductions and shuffles among the active lanes.

#include <algorithm>
#include <limits>

#include "fault.h"
#include "numbers.h"
#include "scheduler.h"

namespace metalsim::worker {
namespace {

// What a lane gets from one that is inactive or does not exist.
Word poison(Number number) {
    return is_float(number) ? encode(std::numeric_limits<float>::quiet_NaN(), number) : 0xdeadbeef;
}

float combine_floats(float a, float b, Combine combine) {
    switch (combine) {
        case Combine::product:
            return a * b;
        case Combine::min:
            return std::fmin(a, b);
        case Combine::max:
            return std::fmax(a, b);
        default:
            return a + b;
    }
}

Word combine_two(Word a, Word b, Number number, Combine combine) {
    if (is_float(number)) return encode(combine_floats(decode(a, number), decode(b, number), combine), number);
    const bool less = number == Number::i32 ? static_cast<int32_t>(a) < static_cast<int32_t>(b) : a < b;
    switch (combine) {
        case Combine::sum:
            return a + b;
        case Combine::product:
            return a * b;
        case Combine::min:
            return less ? a : b;
        case Combine::max:
            return less ? b : a;
        case Combine::bit_and:
            return a & b;
        case Combine::bit_or:
            return a | b;
        case Combine::bit_xor:
            return a ^ b;
    }
    return 0;
}

// Combines the values in a tree, halving their number at each step.
void reduce_all(Exchanges& exchanges, LaneSet lanes, Number number, Combine combine) {
    std::array<Word, kLanes> values = {};
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        if (has_lane(lanes, lane)) values[count++] = exchanges[lane].operands[0];
    }
    for (uint32_t half = kLanes / 2; half > 0; half /= 2) {
        for (uint32_t i = 0; i < half && i + half < count; ++i) {
            values[i] = combine_two(values[i], values[i + half], number, combine);
        }
    }
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        if (has_lane(lanes, lane)) exchanges[lane].result = values[0];
    }
}

void scan(Exchanges& exchanges, LaneSet lanes, Number number, Combine combine, Span span) {
    const Word identity = combine == Combine::product ? 1 : 0;
    Word before = is_float(number) ? encode(static_cast<float>(identity), number) : identity;
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        if (!has_lane(lanes, lane)) continue;
        const Word through = combine_two(before, exchanges[lane].operands[0], number, combine);
        exchanges[lane].result = span == Span::inclusive ? through : before;
        before = through;
    }
}

uint32_t source_lane(uint32_t lane, Route route, uint32_t argument, LaneSet lanes) {
    switch (route) {
        case Route::any:
        case Route::broadcast:
            return argument;
        case Route::first:
            return lowest_lane(lanes);
        case Route::exclusive_or:
            return lane ^ argument;
        case Route::up:
            return lane >= argument ? lane - argument : lane;
        case Route::down:
            return lane + argument < kLanes ? lane + argument : lane;
        case Route::rotate_up:
            return (lane - argument) % kLanes;
        case Route::rotate_down:
            return (lane + argument) % kLanes;
    }
    return lane;
}

}  // namespace

extern "C" {

Word metalsim_lane() { return scheduler.lane(); }

Word metalsim_ballot(bool vote, Site site) {
    return scheduler.meet("vote", site, Attendance::active_lanes, {vote}, [](Exchanges& exchanges, LaneSet lanes) {
        LaneSet votes = 0;
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            if (has_lane(lanes, lane)) votes |= exchanges[lane].operands[0] << lane;
        }
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            if (has_lane(lanes, lane)) exchanges[lane].result = votes;
        }
    });
}

Word metalsim_reduce(Word value, Number number, Combine combine, Span span, Site site) {
    return scheduler.meet("reduction", site, Attendance::active_lanes, {value},
                          [=](Exchanges& exchanges, LaneSet lanes) {
                              if (span == Span::all) {
                                  reduce_all(exchanges, lanes, number, combine);
                              } else {
                                  scan(exchanges, lanes, number, combine, span);
                              }
                          });
}

Word metalsim_shuffle(Word value, Number number, Route route, Word argument, Site site) {
    const auto work = [=](Exchanges& exchanges, LaneSet lanes) {
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            if (!has_lane(lanes, lane)) continue;
            const Word theirs = exchanges[lane].operands[1];
            if (route != Route::any && theirs != argument) {
                fail("this shuffle needs one lane, mask or distance for the whole SIMD-group, but it is " +
                     std::to_string(argument) + " here and " + std::to_string(theirs) + " in lane " +
                     std::to_string(lane));
            }
            const uint32_t source = source_lane(lane, route, theirs, lanes);
            exchanges[lane].result = has_lane(lanes, source) ? exchanges[source].operands[0] : poison(number);
        }
    };
    return scheduler.meet("shuffle", site, Attendance::active_lanes, {value, argument}, work);
}

}  // extern "C"

}  // namespace metalsim::worker
