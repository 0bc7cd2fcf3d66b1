// Each kernel family has a table of functions, filled in once by its reference file and once for
// each ISA by its wide file. These macros name the tables and pick one at run time.
#pragma once

#include <kinebench/runtime.h>

// The most lanes of any ISA. Stores pad their columns to a multiple of it.
#define KB_MAX_LANES 16U

#define KB_PASTE_TOKENS(a, b) a##_##b
#define KB_PASTE(a, b) KB_PASTE_TOKENS(a, b)

// In a kernel file: `const kb_build_kernels KB_KERNELS(kb_build_kernels) = {...};`
#define KB_KERNELS(family) KB_PASTE(family, KB_TARGET)

// KB_DECLARE_KERNELS(kb_build_kernels) declares the tables of that type, and the function
// kb_build_kernels_for(isa), which takes a usable ISA other than KB_ISA_BEST.
#if defined(__x86_64__)
#define KB_DECLARE_KERNELS(family)                                                                 \
    extern const family family##_scalar, family##_sse4, family##_avx2, family##_avx512;            \
    static inline const family *family##_for(kb_isa isa) {                                         \
        return isa == KB_ISA_AVX512 ? &family##_avx512                                             \
               : isa == KB_ISA_AVX2 ? &family##_avx2                                               \
               : isa == KB_ISA_SSE4 ? &family##_sse4                                               \
                                    : &family##_scalar;                                            \
    }
#elif defined(__aarch64__)
#define KB_DECLARE_KERNELS(family)                                                                 \
    extern const family family##_scalar, family##_neon;                                            \
    static inline const family *family##_for(kb_isa isa) {                                         \
        return isa == KB_ISA_NEON ? &family##_neon : &family##_scalar;                             \
    }
#else
#define KB_DECLARE_KERNELS(family)                                                                 \
    extern const family family##_scalar;                                                           \
    static inline const family *family##_for(kb_isa isa) {                                         \
        (void)isa;                                                                                 \
        return &family##_scalar;                                                                   \
    }
#endif
