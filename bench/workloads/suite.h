// The workloads that a program knows, and their recorded results.
#pragma once

#include "workloads/workload.h"

// Rises with any change to the scored work or to how it is scored. Scores compare only within one.
#define KB_SUITE_VERSION 2

typedef struct kb_suite {
    const kb_workload *const *workloads;
    uint32_t workload_count;
    const kb_record *records; // ends with one whose `workload` is NULL
} kb_suite;

// Defined beside main, so that another program can run the same commands on its own workloads.
kb_suite kb_program_suite(void);

// Writes why `found` is wrong, and returns whether it is. `source` says where `expected` is from,
// such as "recorded".
bool kb_describe_mismatch(const kb_workload_result *found, const kb_workload_result *expected,
                          const char *source, char *text, size_t size);
