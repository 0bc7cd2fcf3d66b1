#define _POSIX_C_SOURCE 200809L
#include "pools.h"

#include <stdlib.h>
#include <time.h>

typedef struct tally {
    uint32_t count, grain, workers;
    uint8_t *visits; // not atomic, so that ThreadSanitizer sees a missing order
    _Atomic bool wrong;
} tally;

kb_pool *make_pool(uint32_t threads, uint32_t cpus) {
    kb_pool *pool = NULL;
    assert_ok(kb_pool_start(threads, cpus, &pool));
    return pool;
}

static void tally_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    tally *t = context;
    if (begin >= end || end > t->count || begin % t->grain || worker >= t->workers) {
        t->wrong = true;
        return;
    }
    for (uint32_t i = begin; i < end; i++)
        t->visits[i]++;
}

bool loop_is_exact(const kb_scheduler *scheduler, uint32_t count, uint32_t grain) {
    tally t = {.count = count,
               .grain = grain ? grain : 1,
               .workers = scheduler->workers ? scheduler->workers : 1,
               .visits = calloc((size_t)count + 1, 1)};
    if (!t.visits)
        return false;
    kb_parallel_for(scheduler, count, grain, tally_range, &t);
    bool exact = !t.wrong;
    for (uint32_t i = 0; i < count; i++)
        exact &= t.visits[i] == 1;
    free(t.visits);
    return exact;
}

void attend(meeting *m) {
    m->arrived++;
    while (m->arrived < m->expected)
        nap(10);
}

static void attend_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    for (uint32_t i = begin; i < end; i++)
        attend(context);
}

void gather(const kb_scheduler *scheduler, uint32_t threads) {
    kb_parallel_for(scheduler, threads, 1, attend_range, &(meeting){.expected = threads});
}

uint32_t count_sleepers(kb_pool *pool) {
    uint32_t count = 0;
    for (uint32_t word = 0; word < KB_MAX_THREADS / 64; word++)
        count += (uint32_t)__builtin_popcountll(pool->asleep[word]);
    return count;
}

void await_sleepers(kb_pool *pool, uint32_t count) {
    while (count_sleepers(pool) != count)
        nap(100);
}

void nap(uint32_t microseconds) {
    nanosleep(&(struct timespec){.tv_nsec = 1000L * microseconds}, NULL);
}

uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}
