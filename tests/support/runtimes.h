// Each ISA under test on one thread and on three, and checks of how an object uses its allocator.
#pragma once

#include "testing.h"
#include <kinebench/runtime.h>

#define COUNT_OF(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

// A cmocka group's set-up and tear-down.
int start_runtimes(void **state);
int stop_runtimes(void **state);

// The first is the scalar ISA on the calling thread.
uint32_t runtime_count(void);
const kb_runtime *runtime_at(uint32_t place);

// Does some work on a runtime, frees what it made, and returns a checksum of the results.
typedef uint64_t trial_fn(const kb_runtime *runtime, const void *input);

void expect_checksum_everywhere(trial_fn *trial, const void *input, uint64_t expected);
void expect_same_bits_everywhere(trial_fn *trial, const void *input);

// Runs the trial once for each allocation that it makes, and refuses just that one. The results
// must not change and nothing may leak, so the trial wraps its calls in assert_ok_on_retry.
void refuse_each_allocation(trial_fn *trial, const void *input);

#define assert_ok_on_retry(call)                                                                   \
    do {                                                                                           \
        kb_status first_try = (call);                                                              \
        assert_ok(first_try == KB_OUT_OF_MEMORY ? (call) : first_try);                             \
    } while (0)

// The same runtime on an allocator that counts from 0.
kb_runtime counting_runtime(const kb_runtime *runtime);
uint64_t allocations_made(void);

// Zeroed, and never NULL.
void *allocate_array(size_t count, size_t size);
