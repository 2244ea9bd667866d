// objc_msgSend: finds the method, and jumps to it with every argument register and the stack as the caller left them.
// A method is a C++ function with Apple's prototype, so it receives garbage if the caller assumed another.
    .text
    .globl objc_msgSend
    .type objc_msgSend, %function
objc_msgSend:
#if defined(__x86_64__)
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    push %\register
    .endr
    sub $72, %rsp
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movsd %xmm\n, 8*\n(%rsp)
    .endr
    call standin_find_method
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movsd 8*\n(%rsp), %xmm\n
    .endr
    add $72, %rsp
    .irp register, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
    .endr
    jmp *%rax
#elif defined(__aarch64__)
    stp x29, x30, [sp, #-144]!
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    str x\n, [sp, #16 + 8*\n]
    str d\n, [sp, #80 + 8*\n]
    .endr
    bl standin_find_method
    mov x16, x0
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    ldr x\n, [sp, #16 + 8*\n]
    ldr d\n, [sp, #80 + 8*\n]
    .endr
    ldp x29, x30, [sp], #144
    br x16
#endif
    .size objc_msgSend, . - objc_msgSend
    .section .note.GNU-stack, "", %progbits
