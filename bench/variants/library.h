// A user's kernel library, as a variant of each workload that it has the functions for.
#pragma once

#include "variants/variant.h"

#include <kinebench/kernel.h>

// All zeros is no library. Once loaded it must stay where it is, and its code is never unloaded,
// since it may have started threads.
typedef struct kb_kernel_library {
    kb_kernel kernel;
    char about[301];
    kb_variant variants[KB_TASK_KINDS]; // one that it does not offer has no name
} kb_kernel_library;

// Does nothing when `path` is NULL.
bool kb_load_kernel_library(kb_kernel_library *library, const char *path, kb_error *error);

// NULL when it does not offer that workload's kind of work.
const kb_variant *kb_library_variant(const kb_kernel_library *library, const kb_workload *workload);

// Fails, and says what it offers, for a command that has found no work for it.
bool kb_refuse_unused_library(const kb_kernel_library *library, kb_error *error);
