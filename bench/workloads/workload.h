// A workload is a fixed amount of work on the public API. It knows no clock, file or library beyond
// the core, so every command, and the peers, drive it the same way:
//
//     create; then for each iteration, for each part: prepare, run, digest; then destroy
//
// Only `run` is timed.
#pragma once

#include "workloads/task.h"

#include <kinebench/frame.h>

#define KB_DEFAULT_SEED 1

typedef struct kb_workload_setup {
    kb_runtime runtime;
    uint32_t size;
    uint64_t seed;
    kb_observer observer; // told of the phases of each `run`, by a workload that has `frames`
    // When not NULL, it replaces the generated level of a workload that has `takes_mesh`, and
    // `size` is its triangle count. It must outlive the workload's state.
    const kb_mesh *mesh;
    // The input of the workloads in capture.h. It must outlive the state too.
    const struct kb_capture *capture;

    // For a variant: the workload whose tasks it does, or NULL for the first of its kind.
    const struct kb_workload *tuned;
    const struct kb_kernel *kernel; // that the variant calls, if it is a user's library
    bool is_exact;                  // its answers are checked with no tolerance
} kb_workload_setup;

// What one iteration did. It starts as all zeros, and each part's `digest` adds to it.
// A workload that checks only its final state leaves all of that to the last part.
typedef struct kb_workload_result {
    uint64_t items;
    uint64_t checksum;
    const char *fault; // set when a check of the workload's own fails
    // Of every body, after the last part of a workload that has a blueprint. They are the state's.
    const kb_pose *poses;
} kb_workload_result;

typedef struct kb_workload {
    const char *name;   // "overlap.pairs"; the part before the dot is its family
    const char *counts; // what the size counts
    const char *item;   // what one item is
    const char *unit;   // of the rate, in the plural: "bodies"
    bool has_kernels;   // false when the ISA makes no difference
    bool frames;       // each part is one frame, so the parts' times have a median and a percentile
    bool takes_mesh;   // it has a level, which --mesh can replace
    bool long_lead_in; // it takes seconds to set up, so a quick run gives it a smaller size
    uint32_t largest_default_size; // the defaults are 1,000, 10,000 and so on up to this
    // The size that the one-thread score times, and the one that the scores of more threads time.
    // Each is 0 for a workload that does not count in that score.
    uint32_t score_size, parallel_size;
    uint32_t bytes_per_size; // approximate, to refuse a size that cannot fit before starting it
    uint32_t parts;          // of one iteration
    kb_task_kind task_kind;  // variants of the same kind can do its work

    kb_status (*create)(const kb_workload_setup *setup, void **state);
    // Builds the index, for a workload that does so outside its rate; NULL for the others. It is
    // called after `create`, and again to time it.
    kb_status (*build)(void *state);
    // Part 0 restores the starting state. May be NULL.
    kb_status (*prepare)(void *state, uint32_t part);
    kb_status (*run)(void *state, uint32_t part);
    kb_status (*digest)(void *state, uint32_t part, kb_workload_result *result);
    void (*destroy)(void *state);
    kb_task (*get_task)(const void *state, uint32_t part); // NULL when it has no kb_task
} kb_workload;

// Every workload, in the order of the table.
KB_API const kb_workload *const kb_workloads[];
KB_API const uint32_t kb_workload_count;

// NULL when there is none of that name.
KB_API const kb_workload *kb_find_workload(const char *name);

// One whole iteration, untimed.
KB_API kb_status kb_workload_iterate(const kb_workload *workload, void *state,
                                     kb_workload_result *result);

// The same, with `run` in place of the workload's own, so that a caller can time or trace each
// part.
typedef kb_status kb_run_part_fn(void *context, uint32_t part);
KB_API kb_status kb_workload_iterate_through(const kb_workload *workload, void *state,
                                             kb_run_part_fn *run, void *context,
                                             kb_workload_result *result);

// What one iteration gives, with the default seed.
typedef struct kb_record {
    const char *workload;
    uint32_t size;
    uint64_t items, checksum;
} kb_record;

// `records` ends with one whose `workload` is NULL. Returns NULL when there is no such record.
KB_API const kb_record *kb_find_record(const kb_record *records, const char *workload,
                                       uint32_t size);

// Add one part's answer to `result`, for a workload and for its variants.
KB_API void kb_digest_pairs(kb_workload_result *result, uint32_t bodies, const kb_pair *pairs,
                            uint64_t count);
KB_API void kb_digest_paths(kb_workload_result *result, uint32_t beams, const kb_paths *paths);
