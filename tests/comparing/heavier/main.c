// Kinebench with a slowdown of a known size, for compare --exec to find: each part of the workload
// that KINEBENCH_SLOWED names keeps the CPU busy for 3% longer. Without that variable, none does.
#include "commands/command.h"
#include "common/clock.h"
#include "measuring/timing/plan.h"

#include <stdlib.h>

#define SLOWDOWN 0.03
#define MAX_WORKLOADS 64

static const kb_workload *real;

static kb_status run(void *state, uint32_t part) {
    double start = kb_wall_seconds();
    kb_status status = real->run(state, part);
    double end = start + (kb_wall_seconds() - start) * (1 + SLOWDOWN);
    while (kb_wall_seconds() < end)
        continue;
    return status;
}

static const kb_record records[] = {
#include "records.inc"
    {0},
};

kb_suite kb_program_suite(void) {
    static const kb_workload *workloads[MAX_WORKLOADS];
    static kb_workload slowed;
    const char *name = getenv("KINEBENCH_SLOWED");
    real = name ? kb_find_workload(name) : NULL;
    if (real) {
        slowed = *real;
        slowed.run = run;
    }
    uint32_t count = 0;
    for (; count < kb_workload_count && count < MAX_WORKLOADS; count++)
        workloads[count] = kb_workloads[count] == real ? &slowed : kb_workloads[count];
    return (kb_suite){workloads, count, records};
}

int main(int count, char **arguments) {
    return (int)kb_main(count, arguments);
}
