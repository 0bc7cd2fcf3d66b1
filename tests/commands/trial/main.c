// A program with the real commands and tiny workloads, most of which go wrong in some way.
#include "commands/command.h"
#include "measuring/timing/plan.h"

#include <stdlib.h>

#define SIZE 1000
#define CHECKSUM (SIZE + KB_DEFAULT_SEED)

static kb_status create(const kb_workload_setup *setup, void **state) {
    kb_workload_setup *copy = malloc(sizeof *copy);
    if (!copy)
        return KB_OUT_OF_MEMORY;
    *copy = *setup;
    *state = copy;
    return KB_OK;
}

static kb_status build(void *state) {
    (void)state;
    return KB_OK;
}

static kb_status run(void *state, uint32_t part) {
    (void)state;
    (void)part;
    return KB_OK;
}

static kb_status run_out_of_memory(void *state, uint32_t part) {
    (void)part;
    const kb_allocator *allocator = &((kb_workload_setup *)state)->runtime.allocator;
    return allocator->allocate(allocator->self, (size_t)1 << 60) ? KB_OK : KB_OUT_OF_MEMORY;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    (void)part;
    const kb_workload_setup *setup = state;
    *result = (kb_workload_result){.items = setup->size, .checksum = setup->size + setup->seed};
    return KB_OK;
}

static kb_status digest_wrong_on_threads(void *state, uint32_t part, kb_workload_result *result) {
    digest(state, part, result);
    result->checksum += ((kb_workload_setup *)state)->runtime.scheduler.workers > 1;
    return KB_OK;
}

// Wrong in one iteration only, after many that were right.
static kb_status digest_wrong_once(void *state, uint32_t part, kb_workload_result *result) {
    static int iterations;
    digest(state, part, result);
    result->checksum += ++iterations == 35;
    return KB_OK;
}

static kb_status digest_miscounted(void *state, uint32_t part, kb_workload_result *result) {
    digest(state, part, result);
    result->items *= 2;
    return KB_OK;
}

static kb_status digest_fault(void *state, uint32_t part, kb_workload_result *result) {
    digest(state, part, result);
    result->fault = "a beam left the room";
    return KB_OK;
}

#define TRIAL(title, bytes, run_fn, digest_fn)                                                     \
    &(const kb_workload) {                                                                         \
        .name = (title), .counts = "things", .item = "one thing", .unit = "things",                \
        .has_kernels = true, .largest_default_size = SIZE, .bytes_per_size = (bytes), .parts = 1,  \
        .create = create, .build = build, .run = (run_fn), .digest = (digest_fn), .destroy = free  \
    }

static const kb_workload *const workloads[] = {
    TRIAL("trial.right", 1, run, digest),
    TRIAL("trial.stale", 1, run, digest),
    TRIAL("trial.threads", 1, run, digest_wrong_on_threads),
    TRIAL("trial.once", 1, run, digest_wrong_once),
    TRIAL("trial.miscounted", 1, run, digest_miscounted),
    TRIAL("trial.fault", 1, run, digest_fault),
    TRIAL("trial.greedy", 1, run_out_of_memory, digest),
    TRIAL("trial.huge", UINT32_MAX, run, digest),
};

static const kb_record records[] = {
    {"trial.right", SIZE, SIZE, CHECKSUM},
    {"trial.stale", SIZE, SIZE, 0xBAD},
    {"trial.once", SIZE, SIZE, CHECKSUM},
    {"trial.miscounted", SIZE, SIZE, CHECKSUM},
    {0},
};

kb_suite kb_program_suite(void) {
    return (kb_suite){workloads, sizeof workloads / sizeof(const kb_workload *), records};
}

int main(int count, char **arguments) {
    return (int)kb_main(count, arguments);
}
