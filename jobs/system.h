// All that the job system asks of the operating system. These files implement it, together with
// kinebench/system.h and kb_allowed_cpus. Each is empty on the other systems.
//
//     Windows                      system_windows.c
//     Linux                        system_posix.c and system_linux.c
//     macOS, and any other POSIX   system_posix.c and system_portable.c
#pragma once

#include <kinebench/jobs.h>
#include <kinebench/system.h>
#include <stdbool.h>

#define KB_MAX_CPUS 8192 // the most that Linux can be built for

#ifdef _WIN32
typedef void *kb_thread_handle;
typedef unsigned long kb_thread_key;
#else
#include <pthread.h>
typedef pthread_t kb_thread_handle;
typedef pthread_key_t kb_thread_key;
#endif

#if defined(_WIN32)
typedef void *kb_semaphore;
#elif defined(__linux__) && !defined(KB_PORTABLE)
#define KB_LINUX
#include <semaphore.h>
typedef sem_t kb_semaphore;
#else
#define KB_PLAIN_POSIX
// Not every POSIX system has unnamed semaphores.
typedef struct kb_semaphore {
    pthread_mutex_t mutex;
    pthread_cond_t posted;
    uint32_t count;
} kb_semaphore;
#endif

typedef struct kb_thread {
    void (*main)(void *argument);
    void *argument;
    uint32_t pool_threads; // whose stacks share the address space; 0 if unknown
    kb_thread_handle handle;
} kb_thread;

// Fill in `main` and `argument` first. The struct must stay in place until the thread is joined.
bool kb_thread_start(kb_thread *thread);
void kb_thread_join(kb_thread *thread);

// Lets another thread that is queued on this CPU run.
void kb_thread_yield(void);

// Thread-local storage: each thread has its own value for a key, which is NULL at first.
bool kb_thread_key_create(kb_thread_key *key);
void kb_thread_key_destroy(kb_thread_key key);
bool kb_thread_key_set(kb_thread_key key, void *value);
void *kb_thread_key_get(kb_thread_key key);

bool kb_semaphore_create(kb_semaphore *semaphore);
void kb_semaphore_destroy(kb_semaphore *semaphore);
void kb_semaphore_post(kb_semaphore *semaphore);
void kb_semaphore_wait(kb_semaphore *semaphore);

// What it takes to undo kb_pin_caller. All zeros means that there is nothing to undo.
typedef struct kb_caller_pin {
    intptr_t thread;
    uint32_t cpu;
    uint64_t earlier_mask[KB_MAX_CPUS / 64];
} kb_caller_pin;

kb_status kb_pin_thread(const kb_thread *thread, uint32_t cpu);
kb_status kb_pin_caller(uint32_t cpu, kb_caller_pin *pin);
void kb_unpin(const kb_caller_pin *pin);

// Helps a pool of `threads` unpinned workers to reach all the allowed CPUs, on a system that would
// keep them on some. The pool's creator calls it for each thread that it starts.
void kb_spread_thread(const kb_thread *thread, uint32_t worker, uint32_t threads);

// The process's CPU time quota in whole CPUs, rounded up, or UINT32_MAX when it has none.
uint32_t kb_cpu_quota(void);
