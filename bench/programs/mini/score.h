// kinebench-mini --score: the scores of `kinebench run --score`, from the same code.
#pragma once

#include "common/error.h"

#include <stdint.h>

// 0 threads scores every count, and 0 iterations goes by the clock. With `is_all`, only all threads
// are scored. The result file goes to `path`, or with NULL to a new name in the current folder.
typedef struct kb_mini_score {
    uint32_t threads, iterations;
    bool is_all;
    const char *path;
} kb_mini_score;

// Prints its own errors.
kb_exit kb_run_mini_score(const kb_mini_score *options);
