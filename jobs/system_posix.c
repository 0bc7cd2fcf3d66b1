// What all POSIX systems do alike: threads, the clock and aligned memory.
#ifndef __APPLE__ // where this would hide the best clock
#define _POSIX_C_SOURCE 200809L
#endif
#include "system.h"

#ifndef _WIN32
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define LEAST_STACK_BYTES ((size_t)256 << 10)
#define PAGE_MULTIPLE ((size_t)64 << 10)

// On macOS, CLOCK_MONOTONIC counts only whole microseconds.
#ifdef __APPLE__
#define BEST_CLOCK CLOCK_UPTIME_RAW
#else
#define BEST_CLOCK CLOCK_MONOTONIC
#endif

void *kb_allocate_aligned(size_t alignment, size_t size) {
    // macOS refuses an alignment below that of a pointer.
    return alignment < sizeof(void *) ? malloc(size) : aligned_alloc(alignment, size);
}

void kb_free_aligned(void *memory) {
    free(memory);
}

uint64_t kb_clock_nanoseconds(void) {
    struct timespec now = {0};
    clock_gettime(BEST_CLOCK, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void *run_thread(void *self) {
    const kb_thread *thread = self;
    thread->main(thread->argument);
    return NULL;
}

// A stack counts in full against these limits, however little of it is used. So where the system's
// size would let a pool's stacks take over an eighth of one, they are made smaller.
static void fit_stack(pthread_attr_t *attributes, uint32_t threads) {
    size_t given = 0; // musl's is only 128 KiB
    if (!pthread_attr_getstacksize(attributes, &given) && given < LEAST_STACK_BYTES)
        pthread_attr_setstacksize(attributes, LEAST_STACK_BYTES);
    const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    for (size_t i = 0; i < sizeof resources / sizeof *resources && threads > 0; i++) {
        struct rlimit limit;
        size_t usual = 0;
        if (getrlimit(resources[i], &limit) || limit.rlim_cur == RLIM_INFINITY ||
            pthread_attr_getstacksize(attributes, &usual))
            continue;
        size_t bytes = limit.rlim_cur / 8 / threads / PAGE_MULTIPLE * PAGE_MULTIPLE;
        bytes = bytes > LEAST_STACK_BYTES ? bytes : LEAST_STACK_BYTES;
        if (bytes < usual)
            pthread_attr_setstacksize(attributes, bytes);
    }
}

// Signals sent to the process, such as Ctrl-C, are left to the program's own threads. A worker
// takes only those that its own code causes, and a profiler's ticks.
bool kb_thread_start(kb_thread *thread) {
    static const int taken[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    fit_stack(&attributes, thread->pool_threads);
    sigset_t blocked;
    sigset_t earlier;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        sigdelset(&blocked, taken[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier);
    bool started = pthread_create(&thread->handle, &attributes, run_thread, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void kb_thread_join(kb_thread *thread) {
    pthread_join(thread->handle, NULL);
}

void kb_thread_yield(void) {
    sched_yield();
}

bool kb_thread_key_create(kb_thread_key *key) {
    return pthread_key_create(key, NULL) == 0;
}

void kb_thread_key_destroy(kb_thread_key key) {
    pthread_key_delete(key);
}

bool kb_thread_key_set(kb_thread_key key, void *value) {
    return pthread_setspecific(key, value) == 0;
}

void *kb_thread_key_get(kb_thread_key key) {
    return pthread_getspecific(key);
}

// A thread may already run on any allowed CPU.
void kb_spread_thread(const kb_thread *thread, uint32_t worker, uint32_t threads) {
    (void)thread;
    (void)worker;
    (void)threads;
}
#endif
