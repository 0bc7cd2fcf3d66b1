#include "measuring/sweeps/latencies/latencies.h"

#include "workloads/families.h"

#include <stdlib.h>

#define LOADS (1U << 16)
#define MOST_WARMED_LINES (1U << 21) // a lap of more takes long, and few caches would keep them

typedef struct line {
    _Alignas(64) const struct line *next;
    uint32_t place; // in the cycle
} line;

typedef struct chase {
    kb_runtime runtime;
    KB_ARRAY(line) lines;
    const line *start, *end; // of the latest iteration
} chase;

static void destroy(void *state) {
    chase *self = state;
    if (self)
        KB_FREE_ARRAY(&self->runtime, self->lines);
    free(self);
}

// A permutation of the numbers of so many bits: each step can be undone.
static uint32_t scramble(uint32_t number, int bits) {
    uint32_t mask = (1U << bits) - 1;
    for (int round = 0; round < 3; round++) {
        number = (number * 0x9E3779B1U + 0x7F4A7C15U) & mask;
        number ^= number >> (bits + 1) / 2;
    }
    return number;
}

static kb_status set_up(void *state, const kb_workload_setup *setup) {
    chase *self = state;
    uint32_t count = setup->size * (uint32_t)(1024 / sizeof(line));
    KB_TRY(kb_resolve_runtime(&setup->runtime, &self->runtime));
    KB_TRY(KB_RESIZE(&self->runtime, self->lines, count));
    int bits = 32 - __builtin_clz(count - 1);
    const line **link = &self->end;
    for (uint32_t number = 0, place = 0; place < count; number++) {
        uint32_t index = scramble(number, bits);
        if (index >= count)
            continue;
        line *next = &self->lines.at[index];
        next->place = place++;
        *link = next;
        link = &next->next;
    }
    *link = self->end;
    return KB_OK;
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    return kb_create_state(setup, sizeof(chase), set_up, destroy, state);
}

static const line *follow(const line *at, size_t loads) {
    for (size_t i = 0; i < loads; i++)
        at = at->next;
    return at;
}

// An iteration goes on from where the last one ended, or it would only meet lines that are cached.
// A whole lap before it leaves the caches as endless laps would.
static kb_status prepare(void *state, uint32_t part) {
    (void)part;
    chase *self = state;
    self->start = follow(self->end, self->lines.count <= MOST_WARMED_LINES ? self->lines.count : 0);
    return KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    (void)part;
    chase *self = state;
    self->end = follow(self->start, LOADS);
    return KB_OK;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const chase *self = state;
    result->items += LOADS;
    if (self->end->place != (self->start->place + LOADS) % self->lines.count)
        result->fault = "the loads ended at the wrong line";
    return KB_OK;
}

const kb_workload kb_memory_latency = {
    .name = "latency.memory",
    .unit = "loads",
    .bytes_per_size = 1280, // an array takes a quarter more than it is asked for
    .parts = 1,
    .create = create,
    .prepare = prepare,
    .run = run,
    .digest = digest,
    .destroy = destroy,
};
