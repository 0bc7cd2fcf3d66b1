// The reference is the tuned workload, kept inside a variant's state. It gives the variant its
// input, whatever that is made from, and the answer to check against. None of this is timed.
//
// A variant that passes takes the reference's checksum, which the caller then checks as any other.
#pragma once

#include "base/array.h"
#include "variants/checks/checks.h"
#include "workloads/workload.h"

#include <kinebench/kernel.h>

// An answer that has passed, and what the reference's `digest` made of that part.
typedef struct kb_verdict {
    bool has_passed;
    uint64_t fingerprint;
    uint64_t checksum_before, checksum, items;
} kb_verdict;

typedef struct kb_reference {
    kb_runtime runtime; // resolved
    const kb_workload *workload;
    void *state;
    bool is_built, is_exact;
    kb_task task;            // of the part that was prepared last
    kb_kernel_bodies bodies; // of that task, after kb_list_bodies

    KB_ARRAY(float) aabb_columns;
    kb_u32_array ids;
    KB_ARRAY(kb_verdict) verdicts; // by part
    kb_error mismatch;
} kb_reference;

// `usual` is the workload for a setup that names none. Close it afterwards, whatever this returns.
kb_status kb_open_reference(kb_reference *reference, const kb_workload_setup *setup,
                            const kb_workload *usual);
void kb_close_reference(kb_reference *reference);

kb_status kb_prepare_reference(kb_reference *reference, uint32_t part);

// Fills in `bodies`.
kb_status kb_list_bodies(kb_reference *reference);

// A variant's `digest`. `theirs` has the members of a task's answer. A wrong one sets the fault.
//
// The reference runs only for an answer that has not passed before, so that it does not push the
// variant's data out of the caches between two timed parts.
kb_status kb_judge(kb_reference *reference, uint32_t part, const kb_task *theirs,
                   kb_workload_result *result);
