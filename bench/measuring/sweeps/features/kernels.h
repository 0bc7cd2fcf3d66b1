#pragma once

#include "simd/dispatch.h"
#include "variants/tethers/host.h"

typedef struct kb_indexed_tethers {
    const kb_tether_host *host;
    const float *anchors; // rows of a position and a rope's length, in a scrambled order
    const uint32_t *rows; // for each body and the padding, where its row begins in `anchors`
} kb_indexed_tethers;

// One substep of these bodies. `begin` is a multiple of KB_MAX_LANES.
typedef void kb_substep_fn(const kb_indexed_tethers *tethers, uint32_t begin, uint32_t end);

typedef enum kb_form {
    KB_FORM_UNFUSED,
    KB_FORM_FUSED,
    KB_FORM_SHUFFLED,
    KB_FORM_GATHERED,
    KB_FORM_COUNT,
} kb_form;

typedef struct kb_feature_kernels {
    bool fuses, gathers;
    kb_substep_fn *substeps[KB_FORM_COUNT];
} kb_feature_kernels;

KB_DECLARE_KERNELS(kb_feature_kernels)
