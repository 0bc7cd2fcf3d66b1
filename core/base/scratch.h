// Loops in which each running job needs a large piece of scratch memory. A piece for each worker
// would cost a pool of a thousand threads hundreds of MiB, even for a loop of one job. So when
// there are many workers and fewer jobs, each job has a piece instead.
#pragma once

#include "base/base.h"

// The pieces that kb_run_with_scratch needs for `count` items or fewer.
uint32_t kb_scratch_count(const kb_runtime *runtime, size_t count, uint32_t grain);

// As kb_run, but `fn` gets the index of its piece in place of the worker's number.
void kb_run_with_scratch(const kb_runtime *runtime, uint32_t count, uint32_t grain, kb_range_fn *fn,
                         void *context);
