#include "variants/variant.h"

#define KB_VARIANT(symbol) extern const kb_variant symbol;
#include "variants/list.inc"
#undef KB_VARIANT

#define KB_VARIANT(symbol) &(symbol),
const kb_variant *const kb_variants[] = {
#include "variants/list.inc"
    NULL,
};
