// Run-time dispatch. Each family of kernels has a table of functions for each ISA: NAME_scalar.c
// fills in the scalar one, and NAME_simd.c, which is compiled once for each vector ISA, the others.
#pragma once

#include <kinebench/runtime.h>

// The lanes of the widest vector. SoA columns are padded to a multiple of it.
#define KB_MAX_LANES 16U

// The table of this processor family's vector ISAs. Each line is X(family, the suffix of its kernel
// tables, its kb_isa, whether this CPU runs it). isas.cmake has the compiler flags of each, and the
// test here must cover every extension that those flags allow. lanes.h includes its back end.
#if defined(__x86_64__)
#define KB_CPU_HAS(extension) __builtin_cpu_supports(extension)
#define KB_VECTOR_ISAS(X, family)                                                                  \
    X(family, avx512, KB_ISA_AVX512,                                                               \
      KB_CPU_HAS("bmi2") && KB_CPU_HAS("avx512f") && KB_CPU_HAS("avx512dq") &&                     \
          KB_CPU_HAS("avx512bw") && KB_CPU_HAS("avx512vl"))                                        \
    X(family, avx2, KB_ISA_AVX2,                                                                   \
      KB_CPU_HAS("avx2") && KB_CPU_HAS("fma") && KB_CPU_HAS("bmi") && KB_CPU_HAS("bmi2"))          \
    X(family, sse4, KB_ISA_SSE4, KB_CPU_HAS("sse4.2") && KB_CPU_HAS("popcnt"))
#elif defined(__aarch64__)
#define KB_VECTOR_ISAS(X, family) X(family, neon, KB_ISA_NEON, true)
#else
#define KB_VECTOR_ISAS(X, family)
#endif

#define KB_PASTE_TOKENS(a, b) a##_##b
#define KB_PASTE(a, b) KB_PASTE_TOKENS(a, b)

// Names the table of the ISA that is being compiled. In a kernel file:
//
//     const kb_sort_kernels KB_KERNELS(kb_sort_kernels) = {sort_runs};
#define KB_KERNELS(family) KB_PASTE(family, KB_TARGET)

#define KB_DECLARE_TABLE(family, suffix, value, usable) extern const family family##_##suffix;
#define KB_RETURN_TABLE(family, suffix, value, usable)                                             \
    if (isa == (value))                                                                            \
        return &family##_##suffix;

// KB_DECLARE_KERNELS(kb_sort_kernels) declares the tables of that type, and the function
// kb_sort_kernels_for(isa), which takes a usable ISA other than KB_ISA_BEST.
#define KB_DECLARE_KERNELS(family)                                                                 \
    extern const family family##_scalar;                                                           \
    KB_VECTOR_ISAS(KB_DECLARE_TABLE, family)                                                       \
    static inline const family *family##_for(kb_isa isa) {                                         \
        (void)isa;                                                                                 \
        KB_VECTOR_ISAS(KB_RETURN_TABLE, family)                                                    \
        return &family##_scalar;                                                                   \
    }
