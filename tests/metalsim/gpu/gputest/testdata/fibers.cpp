// Two fibers take turns, each with sums that an optimising compiler keeps in registers across the switches.

#include <array>
#include <cstdio>

#include "../../worker/fiber.h"

namespace {

using namespace metalsim::worker;

constexpr long kTurns = 100;

Context scheduler;
std::array<Context, 2> fibers;
volatile long running;

void count() {
    const long self = running;
    long whole = 0;
    double halves = 0;
    for (long turn = 1; turn <= kTurns; ++turn) {
        whole += turn * (running + 1);
        halves += 0.5 * static_cast<double>(turn * (running + 1));
        metalsim_switch_context(&fibers[self], scheduler);
    }
    std::printf("fiber %ld: %ld %.1f\n", self, whole, halves);
    metalsim_switch_context(&fibers[self], scheduler);
}

}  // namespace

int main() {
    alignas(16) static std::array<std::array<std::byte, 1 << 16>, 2> stacks;
    for (size_t i = 0; i < fibers.size(); ++i) fibers[i] = make_context(stacks[i].data() + stacks[i].size(), count);
    for (long turn = 0; turn < 2 * (kTurns + 1); ++turn) {
        running = turn % 2;
        metalsim_switch_context(&scheduler, fibers[turn % 2]);
    }
}
