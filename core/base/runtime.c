#include "base/base.h"

#include <kinebench/system.h>

static void *heap_allocate(void *self, size_t size) {
    (void)self;
    return kb_allocate_aligned(KB_CACHE_LINE, size);
}

static void heap_release(void *self, void *memory, size_t size) {
    (void)self;
    (void)size;
    kb_free_aligned(memory);
}

kb_status kb_resolve_runtime(const kb_runtime *given, kb_runtime *resolved) {
    kb_runtime runtime = given ? *given : (kb_runtime){0};
    if (!kb_isa_name(runtime.isa) || !runtime.allocator.allocate != !runtime.allocator.release)
        return KB_INVALID_ARGUMENT;
    if (!kb_isa_usable(runtime.isa))
        return KB_UNSUPPORTED;
    if (runtime.isa == KB_ISA_BEST)
        runtime.isa = kb_best_isa();
    if (!runtime.allocator.allocate)
        runtime.allocator = (kb_allocator){heap_allocate, heap_release, NULL};
    if (!runtime.scheduler.parallel_for)
        runtime.scheduler.workers = 1;
    if (runtime.scheduler.workers == 0)
        return KB_INVALID_ARGUMENT;
    if (runtime.scheduler.workers > KB_MAX_THREADS)
        return KB_OVER_LIMIT;
    *resolved = runtime;
    return KB_OK;
}

typedef struct range_job {
    kb_range_fn *fn;
    void *context;
} range_job;

static void run_in_ieee_mode(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    const range_job *job = context;
    uint64_t saved = kb_enter_ieee_mode();
    job->fn(job->context, begin, end, worker);
    kb_leave_ieee_mode(saved);
}

void kb_run(const kb_runtime *runtime, uint32_t count, uint32_t grain, kb_range_fn *fn,
            void *context) {
    range_job job = {fn, context};
    kb_parallel_for(&runtime->scheduler, count, grain, run_in_ieee_mode, &job);
}
