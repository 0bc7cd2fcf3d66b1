#include <kinebench/runtime.h>

const char *kb_isa_name(kb_isa isa) {
    static const char *const names[KB_ISA_COUNT] = {"best", "scalar", "sse4",
                                                    "avx2", "avx512", "neon"};
    return (unsigned)isa < KB_ISA_COUNT ? names[isa] : NULL;
}

// Each test covers every extension that isas.cmake lets the compiler use for that ISA.
bool kb_isa_usable(kb_isa isa) {
    switch (isa) {
    case KB_ISA_BEST:
    case KB_ISA_SCALAR:
#if defined(__aarch64__)
    case KB_ISA_NEON:
#elif defined(__x86_64__) && defined(KB_EMULATE_AVX512)
    case KB_ISA_AVX512:
#endif
        return true;
#if defined(__x86_64__)
    case KB_ISA_SSE4:
        return __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
    case KB_ISA_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#if !defined(KB_EMULATE_AVX512)
    case KB_ISA_AVX512:
        return __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("avx512f") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512vl");
#endif
#endif
    default:
        return false;
    }
}

kb_isa kb_best_isa(void) {
    kb_isa best = KB_ISA_COUNT - 1;
    while (!kb_isa_usable(best))
        best--;
    return best;
}
