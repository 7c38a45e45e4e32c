// Stacks that take turns on one system thread. Unlike swapcontext, a switch makes no system call.
#pragma once

#include <cstddef>

namespace metalsim::worker {

// A fiber that is not running: its stack pointer, with its registers saved there.
using Context = void*;

// Returns a context that calls `function` on the stack that ends at `top`, a multiple of 16.
// The function must not return.
Context make_context(std::byte* top, void (*function)());

// Saves the running fiber in `from`, and resumes `to`.
extern "C" void metalsim_switch_context(Context* from, Context to);

}  // namespace metalsim::worker
