// The program's entry point. It stands in for the start files, which only the NDK has for Android and which
// take zig over ten seconds to build for glibc.
#include "system.h"

int main(void);

#if defined(__x86_64__)
__asm__(
    ".text\n.globl _start\n_start:\n"
    "xor %ebp, %ebp\n mov %rsp, %rdi\n mov %rdx, %rsi\n and $-16, %rsp\n call enter_libc\n");
#elif defined(__aarch64__)
__asm__(
    ".text\n.balign 4\n.globl _start\n_start:\n"
    "mov x29, #0\n mov x30, #0\n mov x1, x0\n mov x0, sp\n b enter_libc\n");
#endif

#ifdef __ANDROID__
void __libc_init(long *stack, void *on_exit, int (*main)(void), const void *constructors);

void enter_libc(long *stack) {
    static long no_functions[] = {-1, 0};
    // Newer versions of bionic read further fields, which must be zero.
    static void *constructors[16] = {no_functions, no_functions, no_functions};
    __libc_init(stack, NULL, main, constructors);
}
#else
void __libc_start_main(int (*main)(void), int argc, void *argv, void *init, void *fini, void *on_exit,
                       void *stack);

void enter_libc(long *stack, void *on_exit) {
    __libc_start_main(main, (int)stack[0], stack + 1, NULL, NULL, on_exit, stack);
}
#endif
