// Run-time dispatch. Each family of kernels has a table of functions for each ISA: NAME_scalar.c
// fills in the scalar one, and NAME_simd.c, which is compiled once for each vector ISA, the others.
#pragma once

#include <kinebench/runtime.h>

// The lanes of the widest vector. SoA columns are padded to a multiple of it.
#define KB_MAX_LANES 16U

#define KB_PASTE_TOKENS(a, b) a##_##b
#define KB_PASTE(a, b) KB_PASTE_TOKENS(a, b)
#define KB_STRING_OF_TOKENS(tokens) #tokens
#define KB_STRING(tokens) KB_STRING_OF_TOKENS(tokens)

// KB_IF(macro)(code) is the code if the macro is defined as 1, and nothing otherwise. Only then
// does KB_COMMA_1 appear, whose comma makes KB_KEEP the second argument in place of KB_DROP.
#define KB_COMMA_1 ,
#define KB_KEEP(...) __VA_ARGS__
#define KB_DROP(...)
#define KB_SECOND_OF(first, second, ...) second
#define KB_SECOND(...) KB_SECOND_OF(__VA_ARGS__)
#define KB_IF(macro) KB_SECOND(KB_PASTE(KB_COMMA, macro) KB_KEEP, KB_DROP, )

// X(family, name, its kb_isa, whether this CPU runs it), for each row of kinebench/isas.h that
// belongs to this processor family.
#define KB_VECTOR_ISAS(X, family) KB_ISA_TABLE(KB_ROW_IF_BUILT, X, family)
#define KB_ROW_IF_BUILT(name, value, processor, lanes, flags, usable, X, family)                   \
    KB_IF(processor)(X(family, name, value, usable))

#define KB_ROW_LANES(name, value, processor, lanes, ...) [value] = (lanes),

// The floats in a vector of an ISA other than KB_ISA_BEST.
static inline uint32_t kb_isa_lanes(kb_isa isa) {
    static const uint8_t lanes[] = {[KB_ISA_SCALAR] = 1, KB_ISA_TABLE(KB_ROW_LANES, )};
    return lanes[isa];
}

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
