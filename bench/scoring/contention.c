#include "scoring/contention.h"

#include "common/clock.h"
#include "common/workers.h"

#include <stdatomic.h>

#define VECTORS 128 // 2 KiB, which takes little of the cache from the workloads
#define PASSES 128

typedef float vector __attribute__((vector_size(16)));

static uint64_t time_loop(void) {
    vector values[VECTORS] = {0};
    uint64_t start = kb_clock_nanoseconds();
    for (int pass = 0; pass < PASSES; pass++) {
#pragma GCC unroll 4
        for (int i = 0; i < VECTORS; i++)
            values[i] = (values[i] * 0.5F + 1) * 0.5F + 1;
        __asm__ volatile("" : : "r"(values) : "memory"); // so that no pass is optimised away
    }
    return kb_clock_nanoseconds() - start;
}

// The better of two tries, since an interrupt can lengthen one.
static void add_reading(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    uint64_t first = time_loop();
    uint64_t second = time_loop();
    atomic_fetch_add((_Atomic(uint64_t) *)context,
                     (first < second ? first : second) * (end - begin));
}

double kb_read_contention(kb_setting *setting) {
    _Atomic(uint64_t) nanoseconds = 0;
    kb_wake_workers(&setting->awake);
    kb_parallel_for(&setting->awake, setting->awake.workers, 1, add_reading, &nanoseconds);
    double reading = (double)nanoseconds * 1e-9 / setting->awake.workers;
    if (setting->least_contention == 0 || reading < setting->least_contention)
        setting->least_contention = reading;
    return reading;
}
