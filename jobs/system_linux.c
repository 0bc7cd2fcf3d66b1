// The job system's Linux-only calls. cgroup.c reads the quota's files for it.
#define _GNU_SOURCE
#include "system.h"

#ifdef KB_LINUX
#include "cgroup.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// A single cpu_set_t ends at CPU 1,023, and the kernel refuses a mask shorter than its own.
typedef struct cpu_mask {
    cpu_set_t sets[KB_MAX_CPUS / CPU_SETSIZE];
} cpu_mask;

_Static_assert(sizeof(cpu_mask) == sizeof((kb_caller_pin){0}.earlier_mask),
               "a pin holds a whole mask");

static cpu_mask mask_of(uint32_t cpu) {
    cpu_mask mask = {0};
    CPU_SET_S(cpu, sizeof mask, mask.sets);
    return mask;
}

bool kb_semaphore_create(kb_semaphore *semaphore) {
    return sem_init(semaphore, 0, 0) == 0;
}

void kb_semaphore_destroy(kb_semaphore *semaphore) {
    sem_destroy(semaphore);
}

// This takes no lock, so a sleeper that loses its CPU cannot hold up the thread that wakes it.
void kb_semaphore_post(kb_semaphore *semaphore) {
    sem_post(semaphore);
}

void kb_semaphore_wait(kb_semaphore *semaphore) {
    while (sem_wait(semaphore) != 0 && errno == EINTR) {
    }
}

static kb_status pin_to(pthread_t thread, uint32_t cpu) {
    cpu_mask mask = mask_of(cpu);
    return pthread_setaffinity_np(thread, sizeof mask, mask.sets) == 0 ? KB_OK : KB_SYSTEM_ERROR;
}

kb_status kb_pin_thread(const kb_thread *thread, uint32_t cpu) {
    return pin_to(thread->handle, cpu);
}

kb_status kb_pin_caller(uint32_t cpu, kb_caller_pin *pin) {
    cpu_mask earlier;
    if (sched_getaffinity(0, sizeof earlier, earlier.sets) != 0)
        return KB_SYSTEM_ERROR;
    kb_status status = pin_to(pthread_self(), cpu);
    if (status != KB_OK)
        return status;
    // Unlike a pthread_t, the kernel's id is safe to use after its thread has ended.
    *pin = (kb_caller_pin){.thread = syscall(SYS_gettid), .cpu = cpu};
    memcpy(pin->earlier_mask, &earlier, sizeof earlier);
    return KB_OK;
}

void kb_unpin(const kb_caller_pin *pin) {
    pid_t thread = (pid_t)pin->thread;
    cpu_mask mask;
    if (!thread || sched_getaffinity(thread, sizeof mask, mask.sets) != 0)
        return;
    // If other code has changed the affinity mask since, leave it as it is.
    cpu_mask pinned = mask_of(pin->cpu);
    if (!CPU_EQUAL_S(sizeof mask, mask.sets, pinned.sets))
        return;
    memcpy(&mask, pin->earlier_mask, sizeof mask);
    sched_setaffinity(thread, sizeof mask, mask.sets);
}

uint32_t kb_cpu_quota(void) {
    return kb_cgroup_cpu_quota("");
}

uint32_t kb_allowed_cpus(uint32_t *cpus, uint32_t capacity) {
    cpu_mask mask;
    if (sched_getaffinity(0, sizeof mask, mask.sets) != 0)
        mask = mask_of(0);
    uint32_t count = 0;
    for (uint32_t cpu = 0; cpu < KB_MAX_CPUS; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof mask, mask.sets))
            continue;
        if (cpus && count < capacity)
            cpus[count] = cpu;
        count++;
    }
    return count;
}
#endif
