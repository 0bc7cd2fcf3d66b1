// All that the job system asks of the operating system beyond plain pthreads. system_linux.c
// implements it for Linux, and system_portable.c for any other POSIX system.
#pragma once

#include <kinebench/jobs.h>
#include <pthread.h>
#include <stdbool.h>

#if defined(__linux__) && !defined(KB_PORTABLE)
#define KB_LINUX
#include <semaphore.h>
typedef sem_t kb_semaphore;
#else
// Not every POSIX system has unnamed semaphores.
typedef struct kb_semaphore {
    pthread_mutex_t mutex;
    pthread_cond_t posted;
    uint32_t count;
} kb_semaphore;
#endif

#define KB_MAX_CPUS 8192 // the most that Linux can be built for

bool kb_semaphore_create(kb_semaphore *semaphore);
void kb_semaphore_destroy(kb_semaphore *semaphore);
void kb_semaphore_post(kb_semaphore *semaphore);
void kb_semaphore_wait(kb_semaphore *semaphore);

// What it takes to undo kb_pin_caller. All zeros means that there is nothing to undo.
typedef struct kb_pin {
    int thread;
    uint32_t cpu;
    unsigned long earlier_mask[KB_MAX_CPUS / (8 * sizeof(unsigned long))];
} kb_pin;

kb_status kb_pin_thread(pthread_t thread, uint32_t cpu);
kb_status kb_pin_caller(uint32_t cpu, kb_pin *pin);
void kb_unpin(const kb_pin *pin);

// The process's CPU time quota in whole CPUs, rounded up, or UINT32_MAX when it has none.
uint32_t kb_cpu_quota(void);
