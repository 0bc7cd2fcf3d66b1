#pragma once

#include "simd/dispatch.h"
#include "variants/tethers/host.h"

// The context of each is the kb_tether_host, and a range begins at a multiple of KB_MAX_LANES.
typedef struct kb_tether_kernels {
    kb_range_fn *substep_columns;
} kb_tether_kernels;

KB_DECLARE_KERNELS(kb_tether_kernels)

kb_range_fn kb_substep_structs;
