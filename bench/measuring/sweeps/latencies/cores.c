#include "measuring/sweeps/latencies/latencies.h"

#include "measuring/sweeps/waiting.h"

#include <pthread.h>
#include <stdlib.h>

// A line's address decides which slice of the shared cache it travels through, so several are used.
#define LINES 32U
#define ROUND_TRIPS 64U // of each

typedef struct lone_count {
    _Alignas(KB_LONE_BYTES) atomic_uint value;
} lone_count;

typedef struct rally {
    lone_count lines[LINES], ready;
    uint32_t cpus[2];
    kb_pool *binding; // of the calling thread, from `prepare` to `digest`, as is the partner
    pthread_t partner;
    bool partner_is_pinned;
} rally;

// Each thread has a CPU of its own. On a busy machine, yielding it would cost a time slice for
// every handover.
static void spin_for_count(const lone_count *line, uint32_t least) {
    while (atomic_load_explicit(&line->value, memory_order_acquire) < least)
        continue;
}

// Side 0 writes a line's odd counts, and side 1 its even ones.
static void play(rally *self, uint32_t side) {
    if (!self->partner_is_pinned)
        return;
    for (lone_count *line = self->lines; line < self->lines + LINES; line++) {
        for (uint32_t count = side; count < 2 * ROUND_TRIPS; count += 2) {
            spin_for_count(line, count);
            atomic_store_explicit(&line->value, count + 1, memory_order_release);
        }
        spin_for_count(line, 2 * ROUND_TRIPS);
    }
}

static void *answer(void *state) {
    rally *self = state;
    self->partner_is_pinned = kb_confine_to_cpus(&self->cpus[1], 1);
    self->ready.value = 1;
    play(self, 1);
    return NULL;
}

static kb_status create(void *source, const kb_workload_setup *setup, kb_budget *budget,
                        void **state) {
    (void)budget;
    const kb_machine *machine = source;
    rally *self = aligned_alloc(_Alignof(rally), sizeof *self);
    if (!self)
        return KB_OUT_OF_MEMORY;
    *self = (rally){.cpus = {machine->allowed[0].number, machine->allowed[setup->size].number}};
    *state = self;
    return KB_OK;
}

static kb_status prepare(void *state, uint32_t part) {
    (void)part;
    rally *self = state;
    self->ready.value = 0;
    for (uint32_t i = 0; i < LINES; i++)
        self->lines[i].value = 0;
    KB_TRY(kb_pool_create(&(kb_pool_def){1, self->cpus, 1}, &self->binding));
    if (pthread_create(&self->partner, NULL, answer, self)) {
        kb_pool_destroy(self->binding);
        return KB_SYSTEM_ERROR;
    }
    kb_wait_for_count(&self->ready.value, 1);
    return KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    play(state, 0);
    return KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    rally *self = state;
    pthread_join(self->partner, NULL);
    kb_pool_destroy(self->binding);
    for (uint32_t i = 0; i < LINES; i++)
        result->items += self->lines[i].value;
    return self->partner_is_pinned ? KB_OK : KB_SYSTEM_ERROR;
}

static const kb_workload core_latency = {
    .name = "latency.cores",
    .unit = "handovers",
    .parts = 1,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = free,
};

kb_subject kb_core_latency_subject(const kb_machine *machine) {
    return (kb_subject){.workload = &core_latency, .create = create, .source = (void *)machine};
}
