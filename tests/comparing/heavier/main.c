// Kinebench with a real slowdown, for compare --exec to find: each iteration of springs.tether also
// steps a second world of a tenth of the size. The checksum and the count of items stay the same.
#include "commands/command.h"
#include "measuring/timing/plan.h"

#include <stdlib.h>

#define SLOWED "springs.tether"
#define MAX_WORKLOADS 64

typedef struct worlds {
    void *counted, *extra;
} worlds;

static const kb_workload *real;

static void destroy(void *state) {
    worlds *w = state;
    if (w->counted)
        real->destroy(w->counted);
    if (w->extra)
        real->destroy(w->extra);
    free(w);
}

static kb_status create(const kb_workload_setup *setup, void **state) {
    worlds *w = calloc(1, sizeof *w);
    if (!w)
        return KB_OUT_OF_MEMORY;
    kb_workload_setup tenth = *setup;
    tenth.size = (setup->size + 9) / 10;
    kb_status status = real->create(setup, &w->counted);
    if (status == KB_OK)
        status = real->create(&tenth, &w->extra);
    if (status == KB_OK)
        *state = w;
    else
        destroy(w);
    return status;
}

static kb_status prepare(void *state, uint32_t part) {
    worlds *w = state;
    kb_status status = real->prepare(w->extra, part);
    return status == KB_OK ? real->prepare(w->counted, part) : status;
}

static kb_status run(void *state, uint32_t part) {
    worlds *w = state;
    kb_status status = real->run(w->counted, part);
    return status == KB_OK ? real->run(w->extra, part) : status;
}

static kb_status digest(void *state, uint32_t part, kb_workload_result *result) {
    return real->digest(((worlds *)state)->counted, part, result);
}

static const kb_record records[] = {
#include "records.inc"
    {0},
};

kb_suite kb_program_suite(void) {
    static const kb_workload *workloads[MAX_WORKLOADS];
    static kb_workload slowed;
    real = kb_find_workload(SLOWED);
    slowed = *real;
    slowed.create = create;
    slowed.prepare = prepare;
    slowed.run = run;
    slowed.digest = digest;
    slowed.destroy = destroy;
    uint32_t count = 0;
    for (; count < kb_workload_count && count < MAX_WORKLOADS; count++)
        workloads[count] = kb_workloads[count] == real ? &slowed : kb_workloads[count];
    return (kb_suite){workloads, count, records};
}

int main(int count, char **arguments) {
    return (int)kb_main(count, arguments);
}
