#include "fiber.h"

#include <array>
#include <cstdint>
#include <new>

// A switch is an ordinary call, so it saves only the registers that a callee must keep. A new fiber "returns" to
// metalsim_start_fiber, whose undefined return address ends a backtrace.
extern "C" void metalsim_start_fiber();

namespace metalsim::worker {
namespace {

#if defined(__x86_64__)

struct SavedRegisters {
    std::array<uint64_t, 5> others;  // r15, r14, r13, r12, rbp
    void (*function)();              // rbx
    void (*return_address)();
};

asm(R"(
    .pushsection .text
    .globl metalsim_switch_context, metalsim_start_fiber
    .hidden metalsim_switch_context, metalsim_start_fiber
    .p2align 4
metalsim_switch_context:
    pushq %rbx
    pushq %rbp
    pushq %r12
    pushq %r13
    pushq %r14
    pushq %r15
    movq %rsp, (%rdi)
    movq %rsi, %rsp
    popq %r15
    popq %r14
    popq %r13
    popq %r12
    popq %rbp
    popq %rbx
    ret

metalsim_start_fiber:
    .cfi_startproc
    .cfi_undefined rip
    call *%rbx
    ud2
    .cfi_endproc
    .popsection
)");

#elif defined(__aarch64__)

struct SavedRegisters {
    void (*function)();               // x19
    std::array<uint64_t, 10> others;  // x20 to x29
    void (*return_address)();         // x30
    std::array<uint64_t, 8> floats;   // d8 to d15
};

asm(R"(
    .pushsection .text
    .globl metalsim_switch_context, metalsim_start_fiber
    .hidden metalsim_switch_context, metalsim_start_fiber
    .p2align 4
metalsim_switch_context:
    stp x19, x20, [sp, #-160]!
    stp x21, x22, [sp, #16]
    stp x23, x24, [sp, #32]
    stp x25, x26, [sp, #48]
    stp x27, x28, [sp, #64]
    stp x29, x30, [sp, #80]
    stp d8, d9, [sp, #96]
    stp d10, d11, [sp, #112]
    stp d12, d13, [sp, #128]
    stp d14, d15, [sp, #144]
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    ldp x21, x22, [sp, #16]
    ldp x23, x24, [sp, #32]
    ldp x25, x26, [sp, #48]
    ldp x27, x28, [sp, #64]
    ldp x29, x30, [sp, #80]
    ldp d8, d9, [sp, #96]
    ldp d10, d11, [sp, #112]
    ldp d12, d13, [sp, #128]
    ldp d14, d15, [sp, #144]
    ldp x19, x20, [sp], #160
    ret

metalsim_start_fiber:
    .cfi_startproc
    .cfi_undefined x30
    blr x19
    brk #0
    .cfi_endproc
    .popsection
)");

#else
#error "the worker's fibers need x86-64 or arm64"
#endif

}  // namespace

Context make_context(std::byte* top, void (*function)()) {
    auto* saved = new (top - sizeof(SavedRegisters)) SavedRegisters{};
    saved->function = function;
    saved->return_address = metalsim_start_fiber;
    return saved;
}

}  // namespace metalsim::worker
