// What a variant of springs.tether runs on. Its `run` gets a kb_tether_host as its state, and takes
// every body through KB_WORKLOAD_STEPS steps of KB_WORKLOAD_SUBSTEPS substeps. The host restores
// the bodies before that, and checks them after it.
#pragma once

#include "base/array.h"
#include "variants/variant.h"
#include "workloads/families.h"
#include "workloads/inputs.h"

// Each is aligned to 64 bytes, and padded with zeros to a multiple of 16 bodies.
typedef struct kb_tether_columns {
    float *position[3], *velocity[3], *anchor[3];
    float *inverse_mass, *length, *stiffness, *damping, *tangential_damping;
} kb_tether_columns;

typedef struct kb_tether_host {
    kb_runtime runtime; // with a real ISA in place of KB_ISA_BEST
    uint32_t count;
    float h;                   // seconds of a substep
    kb_vec3 fall;              // the velocity that gravity adds in one
    kb_tether *tethers;        // with KB_TETHER_STRUCTS
    kb_tether_columns columns; // with KB_TETHER_COLUMNS

    KB_ARRAY(kb_tether) start;
    KB_ARRAY(kb_tether) structs; // the memory of `tethers`
    KB_ARRAY(float) floats;      // the memory of `columns`
    kb_world *world;             // has our answer, from the first check on
    bool has_stepped, is_exact;
    kb_error mismatch;
} kb_tether_host;

kb_status kb_host_tether_structs(const kb_workload_setup *setup, void **state);
kb_status kb_host_tether_columns(const kb_workload_setup *setup, void **state);
kb_status kb_restore_tethers(void *state, uint32_t part);
kb_status kb_digest_tethers(void *state, uint32_t part, kb_workload_result *result);
void kb_destroy_tether_host(void *state);

// Every member of a kb_workload but `run` and `has_kernels`, for each of the two layouts.
#define KB_TETHER_STRUCTS KB_TETHER_HOST, .create = kb_host_tether_structs
#define KB_TETHER_COLUMNS KB_TETHER_HOST, .create = kb_host_tether_columns
#define KB_TETHER_HOST                                                                             \
    .name = "springs.tether", .unit = "springs", .bytes_per_size = 700, .parts = 1,                \
    .prepare = kb_restore_tethers, .digest = kb_digest_tethers, .destroy = kb_destroy_tether_host
