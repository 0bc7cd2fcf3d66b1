#include "base/scratch.h"

// Up to this many workers each have a piece, so that a loop that grows does not allocate.
#define FEW_WORKERS 16U

typedef struct loop {
    kb_range_fn *fn;
    void *context;
    uint32_t grain;
} loop;

uint32_t kb_scratch_count(const kb_runtime *runtime, size_t count, uint32_t grain) {
    size_t jobs = (count + grain - 1) / grain;
    uint32_t workers = runtime->scheduler.workers;
    return workers <= FEW_WORKERS || workers <= jobs ? workers : (uint32_t)jobs;
}

static void run_on_own_piece(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const loop *l = context;
    l->fn(l->context, begin, end, begin / l->grain);
}

void kb_run_with_scratch(const kb_runtime *runtime, uint32_t count, uint32_t grain, kb_range_fn *fn,
                         void *context) {
    grain = kb_max_u32(grain, 1);
    if (kb_scratch_count(runtime, count, grain) == runtime->scheduler.workers)
        kb_run(runtime, count, grain, fn, context);
    else
        kb_run(runtime, count, grain, run_on_own_piece, &(loop){fn, context, grain});
}
