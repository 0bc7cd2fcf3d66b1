// A variant is another way to do a workload's work: the same input, the same items and the same
// answer, from different code. Ours form a ladder: a series of optimisation steps, from the obvious
// code up to the tuned kernel. docs/your-kernel.md shows how to add one.
#pragma once

#include "common/error.h"
#include "workloads/workload.h"

// The name of the workload's own code, which is the last step of every ladder.
#define KB_TUNED "tuned"

typedef struct kb_variant {
    const char *name; // "all-pairs"; unique among the variants of one workload
    const char *why;  // one sentence: what it does, and why that gains on the step before
    // The workload that it stands beside, and whose answer it must give. When `workload` has a
    // `task_kind`, it stands beside every other workload of that kind too.
    const kb_workload *beside;
    // What runs. It has the `name` and the `unit` of `beside`.
    const kb_workload *workload;
    uint32_t largest_size;          // for code that would take too long beyond it; 0 for no limit
    const struct kb_kernel *kernel; // for a `workload` from guests/guests.h
    bool is_exact;                  // its answer must have our bits, and is given no tolerance
} kb_variant;

// Every variant. Those of one workload are in the order of their ladder. Ends with NULL.
extern const kb_variant *const kb_variants[];

// NULL when the workload of that name has no variant of that name.
const kb_variant *kb_find_variant(const char *workload, const char *name);

// The variant after `previous` among those of the workload of that name; the first for NULL, and
// NULL after the last.
const kb_variant *kb_next_variant(const char *workload, const kb_variant *previous);

// Fails, naming the nearest, unless some workload has a variant of that name.
bool kb_check_variant_name(const char *name, kb_error *error);

bool kb_variant_takes(const kb_variant *variant, uint32_t size);

// kb_variant_takes, with a message for the user.
bool kb_check_variant_size(const kb_variant *variant, uint32_t size, kb_error *error);
