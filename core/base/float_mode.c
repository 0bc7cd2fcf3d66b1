// The floating-point mode is one register. `mode_bits` are its control bits, and `ieee_mode` is
// their value in the IEEE default mode.
#include "base/base.h"

#if defined(__x86_64__)
// MXCSR: flush to zero, rounding, the six exception masks, and denormals are zero.
static const uint64_t mode_bits = 0xFFC0, ieee_mode = 0x1F80;

static uint64_t read_mode(void) {
    return __builtin_ia32_stmxcsr();
}

static void write_mode(uint64_t mode) {
    __builtin_ia32_ldmxcsr((unsigned)mode);
}
#elif defined(__aarch64__)
// FPCR: flush to zero, rounding, and the six traps.
static const uint64_t mode_bits = 0x1C09F00, ieee_mode = 0;

static uint64_t read_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void write_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
// Standard C knows only the rounding, which is also all that RISC-V has.
#include <fenv.h>

static const uint64_t mode_bits = UINT64_MAX, ieee_mode = FE_TONEAREST;

static uint64_t read_mode(void) {
    return (uint64_t)fegetround();
}

static void write_mode(uint64_t mode) {
    fesetround((int)mode);
}
#endif

uint64_t kb_enter_ieee_mode(void) {
    uint64_t saved = read_mode();
    if ((saved & mode_bits) != ieee_mode)
        write_mode((saved & ~mode_bits) | ieee_mode);
    return saved;
}

void kb_leave_ieee_mode(uint64_t saved) {
    if ((saved & mode_bits) != ieee_mode)
        write_mode(saved);
}
