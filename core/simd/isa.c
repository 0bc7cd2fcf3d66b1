#include "simd/dispatch.h"
#include "simd/x86_extensions.h"

#define CPU_HAS(extension) kb_x86_has(extension) // for the table's tests
#define ROW_NAME(name, ...) #name,

const char *kb_isa_name(kb_isa isa) {
    static const char *const names[KB_ISA_COUNT] = {"best", "scalar", KB_ISA_TABLE(ROW_NAME, )};
    return (unsigned)isa < KB_ISA_COUNT ? names[isa] : NULL;
}

#define RETURN_USABLE(family, suffix, value, usable)                                               \
    if (isa == (value))                                                                            \
        return (usable);

bool kb_isa_usable(kb_isa isa) {
#if defined(__x86_64__) && defined(KB_EMULATE_AVX512)
    if (isa == KB_ISA_AVX512) // SIMDe's portable code runs on any CPU
        return true;
#endif
    KB_VECTOR_ISAS(RETURN_USABLE, unused)
    return isa == KB_ISA_BEST || isa == KB_ISA_SCALAR;
}

kb_isa kb_best_isa(void) {
    kb_isa best = KB_ISA_COUNT - 1;
    while (!kb_isa_usable(best))
        best--;
    return best;
}
