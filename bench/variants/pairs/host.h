// What a variant of a pair search runs on. Its `run` gets a kb_pair_host as its state, once for
// each frame: it calls kb_begin_pairs, kb_add_pair for each pair in any order, and kb_end_pairs.
// The AABBs are made before that, and the pairs are checked as a set after it.
#pragma once

#include "variants/reference.h"
#include "variants/variant.h"
#include "workloads/families.h"
#include "workloads/field.h"

// A body's AABB.
typedef struct kb_bounded {
    float low[3], high[3];
    uint32_t body;
} kb_bounded;

typedef struct kb_pair_host {
    kb_runtime runtime; // with a real ISA in place of KB_ISA_BEST
    uint32_t count;     // of this frame's bodies
    kb_buffer scratch;  // for the variant, through kb_reserve; kept from frame to frame
    kb_boxes boxes;     // the same AABBs, as SoA columns
    kb_field field;     // that they come from; empty for a capture

    kb_reference reference;
    KB_ARRAY(kb_bounded) aabbs;
    KB_ARRAY(kb_pair) pairs;
    kb_status status; // of the frame so far
} kb_pair_host;

// The tight AABBs of this frame's bodies, in the bodies' order. The caller may reorder them.
static inline kb_bounded *kb_begin_pairs(kb_pair_host *host) {
    return host->aabbs.at;
}

static inline void kb_add_pair(kb_pair_host *host, uint32_t first_body, uint32_t second_body) {
    if (host->pairs.count < host->pairs.capacity ||
        KB_RESERVE_MORE(&host->runtime, host->pairs, 1) == KB_OK)
        KB_PUSH(host->pairs) = (kb_pair){first_body, second_body};
    else
        host->status = KB_OUT_OF_MEMORY;
}

static inline kb_status kb_end_pairs(kb_pair_host *host) {
    return host->status;
}

static inline bool kb_bounds_touch(const kb_bounded *a, const kb_bounded *b) {
    bool touch = true;
    for (int axis = 0; axis < 3; axis++)
        touch &= (a->low[axis] <= b->high[axis]) & (b->low[axis] <= a->high[axis]);
    return touch;
}

kb_status kb_host_pairs(const kb_workload_setup *setup, void **state);
kb_status kb_move_hosted_field(void *state, uint32_t frame);
kb_status kb_digest_hosted_pairs(void *state, uint32_t frame, kb_workload_result *result);
void kb_destroy_pair_host(void *state);

// Every member of a kb_workload but `run` and `has_kernels`.
#define KB_PAIR_HOST                                                                               \
    .name = "overlap.pairs", .unit = "bodies", .bytes_per_size = 750, .parts = KB_FIELD_FRAMES,    \
    .task_kind = KB_TASK_PAIRS, .create = kb_host_pairs, .prepare = kb_move_hosted_field,          \
    .digest = kb_digest_hosted_pairs, .destroy = kb_destroy_pair_host
