// objc_msgSend for arm64. It looks the method up and jumps to it with the caller's registers and stack as they were,
// so the method receives the arguments exactly as the caller passed them.

    .text

// No method takes a floating-point argument, so only the integer registers are kept. x8 holds the address for a
// struct result, which is why this architecture has no objc_msgSend_stret.
    .globl objc_msgSend
    .type objc_msgSend, %function
    .p2align 2
objc_msgSend:
    stp x29, x30, [sp, #-96]!
    mov x29, sp
    stp x0, x1, [sp, #16]
    stp x2, x3, [sp, #32]
    stp x4, x5, [sp, #48]
    stp x6, x7, [sp, #64]
    str x8, [sp, #80]

    mov w2, #0
    bl metalsim_find_method
    mov x16, x0

    ldr x8, [sp, #80]
    ldp x6, x7, [sp, #64]
    ldp x4, x5, [sp, #48]
    ldp x2, x3, [sp, #32]
    ldp x0, x1, [sp, #16]
    ldp x29, x30, [sp], #96
    br x16
    .size objc_msgSend, . - objc_msgSend

    .section .note.GNU-stack, "", %progbits
