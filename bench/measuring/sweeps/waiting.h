// One thread waiting for another, as briefly as the hardware allows.
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

#define KB_LONE_BYTES 128 // keep a shared word off its neighbours' cache lines, and their pairs

// Yields now and then, in case the other thread is waiting for this CPU.
static inline void kb_wait_for_count(const atomic_uint *count, uint32_t least) {
    for (uint32_t spins = 1; atomic_load_explicit(count, memory_order_acquire) < least; spins++)
        if (spins % 16384 == 0)
            sched_yield();
}
