#include "common/machine/core_clock.h"

#include "common/clock.h"

#include <math.h>
#include <stddef.h>

#define ROUNDS 512
#define ADDITIONS 64 // in a round: enough to hide the loop's own instructions

// The step is hidden in a register, because some cores add constants while they rename, in no time.
static double time_additions(int rounds) {
    size_t sum = 0, step = 1;
    __asm__ volatile("" : "+r"(step));
    double start = kb_wall_seconds();
    for (int round = 0; round < rounds; round++) {
#pragma GCC unroll 64
        for (int i = 0; i < ADDITIONS; i++) {
            sum += step;
            __asm__ volatile("" : "+r"(sum));
        }
    }
    return kb_wall_seconds() - start;
}

double kb_measure_core_clock(int trials) {
    double chain = INFINITY, reading = INFINITY;
    for (int trial = 0; trial < trials; trial++) {
        reading = fmin(reading, time_additions(0));
        chain = fmin(chain, time_additions(ROUNDS));
    }
    return chain > reading ? ROUNDS * ADDITIONS / (chain - reading) : NAN;
}
