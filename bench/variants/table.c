#include "variants/variant.h"

#include "workloads/families.h"

static const kb_variant tuned_tethers = {
    .name = KB_TUNED,
    .why = "Keeps each body in registers for all its substeps, with several vectors in flight to "
           "hide the wait for the square root and the division.",
    .beside = &kb_springs_tether,
    .workload = &kb_springs_tether,
};

const kb_variant *const kb_variants[] = {&tuned_tethers, NULL};
