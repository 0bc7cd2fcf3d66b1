// Starting and stopping a pool.
#include "pool.h"

#include <string.h>

uint32_t kb_usable_cpu_count(void) {
    return kb_smaller(kb_allowed_cpus(NULL, 0), kb_cpu_quota());
}

kb_pool_def kb_default_pool_def(void) {
    return (kb_pool_def){0};
}

static uint32_t cpu_of(const kb_pool_def *def, uint32_t worker) {
    return def->cpus[worker % def->cpu_count];
}

static kb_status check_def(const kb_pool_def *def) {
    if (!def || (def->cpu_count && !def->cpus))
        return KB_INVALID_ARGUMENT;
    for (uint32_t i = 0; i < def->cpu_count; i++)
        if (def->cpus[i] >= KB_MAX_CPUS)
            return KB_INVALID_ARGUMENT;
    return def->threads > KB_MAX_THREADS ? KB_OVER_LIMIT : KB_OK;
}

// Pinned threads may run outside their creator's affinity mask, so their list of CPUs is counted.
static uint32_t count_cpus(const kb_pool_def *def, uint32_t threads) {
    if (threads == 1)
        return 1;
    if (!def->cpu_count)
        return kb_smaller(threads, kb_usable_cpu_count());
    bool listed[KB_MAX_CPUS] = {false};
    uint32_t distinct = 0;
    for (uint32_t worker = 0; worker < threads; worker++) {
        distinct += !listed[cpu_of(def, worker)];
        listed[cpu_of(def, worker)] = true;
    }
    return kb_smaller(distinct, kb_cpu_quota());
}

// The one allocation of a pool's life.
static kb_pool *allocate_pool(uint32_t threads, uint32_t cpus) {
    const size_t group_count = kb_group_count(cpus);
    size_t size = sizeof(kb_pool) + threads * sizeof(kb_worker) +
                  (sizeof(kb_share) * cpus + sizeof(kb_group) * group_count) * KB_MAX_LOOPS;
    kb_pool *pool = kb_allocate_aligned(KB_APART, size);
    if (!pool)
        return NULL;
    memset(pool, 0, size);
    pool->threads = threads;
    pool->cpus = cpus;
    kb_share *shares = (kb_share *)&pool->workers[threads];
    kb_group *groups = (kb_group *)(shares + (size_t)cpus * KB_MAX_LOOPS);
    for (size_t slot = 0; slot < KB_MAX_LOOPS; slot++) {
        pool->loops[slot].shares = shares + slot * cpus;
        pool->loops[slot].groups = groups + slot * group_count;
        atomic_init(&pool->loops[slot].share_count, 1);
        atomic_init(&pool->loops[slot].largest_claim, 1);
    }
    return pool;
}

static void worker_main(void *argument) {
    kb_worker *worker = argument;
    // A thread that cannot record its number must take no work. The others steal its share.
    if (kb_thread_key_set(worker->pool->worker_key, worker))
        kb_help_until(worker->pool, worker->number, NULL);
}

static bool start_worker(kb_pool *pool, uint32_t number) {
    kb_worker *worker = &pool->workers[number];
    worker->pool = pool;
    worker->number = number;
    worker->thread =
        (kb_thread){.main = worker_main, .argument = worker, .pool_threads = pool->threads};
    if (!kb_semaphore_create(&worker->wake))
        return false;
    if (number == 0 || kb_thread_start(&worker->thread))
        return true;
    kb_semaphore_destroy(&worker->wake);
    return false;
}

static void spread_workers(kb_pool *pool) {
    for (uint32_t worker = 1; worker < pool->threads; worker++)
        kb_spread_thread(&pool->workers[worker].thread, worker, pool->threads);
}

static kb_status pin_workers(kb_pool *pool, const kb_pool_def *def) {
    for (uint32_t worker = 1; worker < pool->threads; worker++) {
        kb_status status = kb_pin_thread(&pool->workers[worker].thread, cpu_of(def, worker));
        if (status != KB_OK)
            return status;
    }
    return kb_pin_caller(cpu_of(def, 0), &pool->creator_pin);
}

static void stop_and_free(kb_pool *pool, uint32_t started) {
    atomic_store(&pool->stopping, true);
    atomic_fetch_add(&pool->news, 1);
    kb_wake_some(pool, started, started);
    for (uint32_t worker = 1; worker < started; worker++)
        kb_thread_join(&pool->workers[worker].thread);
    // This waits for all threads: until it ends, a worker may still be posting another's semaphore.
    for (uint32_t worker = 0; worker < started; worker++)
        kb_semaphore_destroy(&pool->workers[worker].wake);
    kb_unpin(&pool->creator_pin);
    kb_thread_key_destroy(pool->worker_key);
    kb_free_aligned(pool);
}

kb_status kb_pool_start(uint32_t threads, uint32_t cpus, kb_pool **pool) {
    kb_pool *created = allocate_pool(threads, cpus);
    if (!created)
        return KB_OUT_OF_MEMORY;
    if (!kb_thread_key_create(&created->worker_key)) {
        kb_free_aligned(created);
        return KB_SYSTEM_ERROR;
    }
    for (uint32_t started = 0; started < threads; started++) {
        if (!start_worker(created, started)) {
            stop_and_free(created, started);
            return KB_SYSTEM_ERROR;
        }
    }
    *pool = created;
    return KB_OK;
}

kb_status kb_pool_create(const kb_pool_def *def, kb_pool **pool) {
    if (!pool)
        return KB_INVALID_ARGUMENT;
    *pool = NULL;
    kb_status status = check_def(def);
    if (status != KB_OK)
        return status;
    uint32_t threads =
        def->threads ? def->threads : kb_smaller(kb_usable_cpu_count(), KB_MAX_THREADS);
    status = kb_pool_start(threads, count_cpus(def, threads), pool);
    if (status == KB_OK && def->cpu_count)
        status = pin_workers(*pool, def);
    else if (status == KB_OK)
        spread_workers(*pool);
    if (status != KB_OK) {
        kb_pool_destroy(*pool);
        *pool = NULL;
    }
    return status;
}

void kb_pool_destroy(kb_pool *pool) {
    if (pool)
        stop_and_free(pool, pool->threads);
}

kb_scheduler kb_pool_scheduler(kb_pool *pool) {
    return pool ? (kb_scheduler){kb_pool_parallel_for, pool, pool->threads} : (kb_scheduler){0};
}
