// The table of vector instruction sets (ISAs). It makes kb_isa, the run-time dispatch and the build
// rules. Programs need only runtime.h.
//
// To add an ISA, write its back end, core/simd/lanes_NAME.h, and append its row. A row has:
//
//     its name, and its kb_isa
//     a macro that the compiler defines as 1 for its processor family
//     the floats in one of its vectors
//     the compiler flags of its kernels
//     whether this CPU runs it, which must cover every extension that those flags allow
//
// Of the ISAs that a CPU runs, the last is the best. Rows never move, as their values are public.
#pragma once

// clang-format off
#define KB_ISA_TABLE(X, ...)                                                                       \
    X(sse4, KB_ISA_SSE4, __x86_64__, 4, "-msse4.2 -mpopcnt",                                       \
      CPU_HAS("sse4.2") && CPU_HAS("popcnt"), __VA_ARGS__)                                         \
    X(avx2, KB_ISA_AVX2, __x86_64__, 8, "-mavx2 -mfma -mbmi -mbmi2 -mpopcnt",                      \
      CPU_HAS("avx2") && CPU_HAS("fma") && CPU_HAS("bmi") && CPU_HAS("bmi2"), __VA_ARGS__)         \
    X(avx512, KB_ISA_AVX512, __x86_64__, 16,                                                       \
      "-mavx2 -mfma -mbmi -mbmi2 -mpopcnt -mavx512f -mavx512dq -mavx512bw -mavx512vl",             \
      CPU_HAS("bmi2") && CPU_HAS("avx512f") && CPU_HAS("avx512dq") && CPU_HAS("avx512bw") &&       \
      CPU_HAS("avx512vl"), __VA_ARGS__)                                                            \
    X(neon, KB_ISA_NEON, __aarch64__, 4, "", true, __VA_ARGS__)
// clang-format on

#define KB_ISA_ROW_VALUE(name, value, ...) value,
#define KB_ISA_ROW_NAME(name, ...) ", " #name

// "scalar, sse4, avx2" and so on, for help texts.
#define KB_ISA_NAMES "scalar" KB_ISA_TABLE(KB_ISA_ROW_NAME, )
