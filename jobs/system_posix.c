// What all POSIX systems do alike: threads, the clock and aligned memory.
#ifndef __APPLE__ // where this would hide the best clock
#define _POSIX_C_SOURCE 200809L
#endif
#include "system.h"

#ifndef _WIN32
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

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

// Signals sent to the process, such as Ctrl-C, are left to the program's own threads. A worker
// takes only those that its own code causes, and a profiler's ticks.
bool kb_thread_start(kb_thread *thread) {
    static const int taken[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    sigset_t earlier;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        sigdelset(&blocked, taken[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier);
    bool started = pthread_create(&thread->handle, NULL, run_thread, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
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
