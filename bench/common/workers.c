#include "common/workers.h"

#include "common/clock.h"
#include "common/host/host.h"

#include <stdatomic.h>

#define WAKE_SECONDS 0.001
#define POOL_WARMUP_SECONDS 0.008
#define SPIN_SECONDS 100e-6

static void spin(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)context;
    (void)worker;
    double until = kb_wall_seconds() + SPIN_SECONDS * (end - begin);
    while (kb_wall_seconds() < until)
        continue;
}

void kb_warm_workers(const kb_scheduler *scheduler) {
    double until = kb_wall_seconds() + POOL_WARMUP_SECONDS;
    while (scheduler->workers > 1 && kb_wall_seconds() < until)
        kb_parallel_for(scheduler, 4 * scheduler->workers, 1, spin, NULL);
}

typedef struct roll_call {
    atomic_uint absent;
    double until;
} roll_call;

// Each range waits for the others, so no worker can take two.
static void answer(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    roll_call *call = context;
    call->absent -= end - begin;
    while (call->absent > 0 && kb_wall_seconds() < call->until)
        kb_yield();
}

void kb_wake_workers(const kb_scheduler *scheduler) {
    if (scheduler->workers > 1)
        kb_parallel_for(scheduler, scheduler->workers, 1, answer,
                        &(roll_call){scheduler->workers, kb_wall_seconds() + WAKE_SECONDS});
}
