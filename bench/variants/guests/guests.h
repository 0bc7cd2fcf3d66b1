// The hosts that make a workload of a kb_kernel, which they get as `setup.kernel`. Each `run` is
// the call of the kernel and nothing else: the input is made before it, and the answer stays in the
// kernel's own memory.
#pragma once

#include "variants/variant.h"
#include "workloads/families.h"
#include "workloads/field.h"

#include <kinebench/kernel.h>

// An instance of a kernel. All zeros has none.
typedef struct kb_guest {
    const kb_kernel *kernel;
    void *self;
} kb_guest;

// `runtime` must be resolved, and outlive the guest.
static inline kb_status kb_create_guest(kb_guest *guest, const kb_kernel *kernel,
                                        const kb_runtime *runtime) {
    kb_status status = kernel->create ? kernel->create(runtime, &guest->self) : KB_OK;
    guest->kernel = status == KB_OK ? kernel : NULL;
    return status;
}

static inline void kb_destroy_guest(const kb_guest *guest) {
    if (guest->kernel && guest->kernel->destroy)
        guest->kernel->destroy(guest->self);
}

// `setup.tuned` must be set. The scalar ISA replaces the setup's in the second.
kb_status kb_host_search(const kb_workload_setup *setup, void **state);
kb_status kb_host_scalar_search(const kb_workload_setup *setup, void **state);
kb_status kb_build_hosted_search(void *state);
kb_status kb_prepare_hosted_search(void *state, uint32_t part);
kb_status kb_run_hosted_search(void *state, uint32_t part);
kb_status kb_digest_hosted_search(void *state, uint32_t part, kb_workload_result *result);
void kb_destroy_search_host(void *state);

// Every member of a kb_workload but `create` and `has_kernels`, for each kind of search.
#define KB_PAIR_GUEST                                                                              \
    KB_SEARCH_GUEST(KB_TASK_PAIRS, "overlap.pairs", "bodies"), .parts = KB_FIELD_FRAMES
#define KB_QUERY_GUEST KB_INDEX_GUEST(KB_TASK_QUERIES, "overlap.query", "queries")
#define KB_CLOSEST_HIT_GUEST KB_INDEX_GUEST(KB_TASK_CLOSEST_HITS, "beams.level", "rays")
#define KB_ANY_HIT_GUEST KB_INDEX_GUEST(KB_TASK_ANY_HITS, "beams.sight", "rays")

#define KB_INDEX_GUEST(kind, workload, items)                                                      \
    KB_SEARCH_GUEST(kind, workload, items), .parts = 1, .build = kb_build_hosted_search
#define KB_SEARCH_GUEST(kind, workload, items)                                                     \
    .task_kind = (kind), .name = (workload), .unit = (items), .bytes_per_size = 1000,              \
    .prepare = kb_prepare_hosted_search, .run = kb_run_hosted_search,                              \
    .digest = kb_digest_hosted_search, .destroy = kb_destroy_search_host

extern const kb_workload kb_tether_guest;
