// Kernels as a user wrote them for release 0.1.0, by "Add your own kernel" in the manual.
#pragma once

#include "simd/dispatch.h"
#include "variants/tethers/host.h"

typedef struct user_kernels {
    kb_range_fn *substep;
} user_kernels;

KB_DECLARE_KERNELS(user_kernels)

extern const kb_variant user_tethers, user_pairs, user_beams;
