// objc_msgSend for x86-64. It looks the method up and jumps to it with the caller's registers and stack as they were,
// so the method receives the arguments exactly as the caller passed them.

    .intel_syntax noprefix
    .text

// No method takes a floating-point argument, so only the integer registers are kept.
.macro SEND name, receiver, selector, for_struct
    .globl \name
    .type \name, @function
\name:
    push rbp
    mov rbp, rsp
    push rdi
    push rsi
    push rdx
    push rcx
    push r8
    push r9

    mov rdi, \receiver
    mov rsi, \selector
    mov edx, \for_struct
    call metalsim_find_method

    pop r9
    pop r8
    pop rcx
    pop rdx
    pop rsi
    pop rdi
    pop rbp
    jmp rax
    .size \name, . - \name
.endm

    SEND objc_msgSend, rdi, rsi, 0

// The address for a struct result comes first, and moves the other arguments along.
    SEND objc_msgSend_stret, rsi, rdx, 1

    .section .note.GNU-stack, "", @progbits
