// Where there is only POSIX, as on macOS: every online CPU is usable, and no thread can be pinned.
#include "system.h"

#ifdef KB_PLAIN_POSIX
#include <unistd.h>

bool kb_semaphore_create(kb_semaphore *semaphore) {
    semaphore->count = 0;
    if (pthread_mutex_init(&semaphore->mutex, NULL) != 0)
        return false;
    if (pthread_cond_init(&semaphore->posted, NULL) == 0)
        return true;
    pthread_mutex_destroy(&semaphore->mutex);
    return false;
}

void kb_semaphore_destroy(kb_semaphore *semaphore) {
    pthread_cond_destroy(&semaphore->posted);
    pthread_mutex_destroy(&semaphore->mutex);
}

void kb_semaphore_post(kb_semaphore *semaphore) {
    pthread_mutex_lock(&semaphore->mutex);
    semaphore->count++;
    pthread_mutex_unlock(&semaphore->mutex);
    pthread_cond_signal(&semaphore->posted);
}

void kb_semaphore_wait(kb_semaphore *semaphore) {
    pthread_mutex_lock(&semaphore->mutex);
    while (semaphore->count == 0)
        pthread_cond_wait(&semaphore->posted, &semaphore->mutex);
    semaphore->count--;
    pthread_mutex_unlock(&semaphore->mutex);
}

kb_status kb_pin_thread(const kb_thread *thread, uint32_t cpu) {
    (void)thread;
    (void)cpu;
    return KB_UNSUPPORTED;
}

kb_status kb_pin_caller(uint32_t cpu, kb_caller_pin *pin) {
    (void)cpu;
    (void)pin;
    return KB_UNSUPPORTED;
}

void kb_unpin(const kb_caller_pin *pin) {
    (void)pin;
}

uint32_t kb_cpu_quota(void) {
    return UINT32_MAX;
}

uint32_t kb_allowed_cpus(uint32_t *cpus, uint32_t capacity) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    uint32_t count = online > 1 ? (uint32_t)online : 1;
    for (uint32_t cpu = 0; cpus && cpu < count && cpu < capacity; cpu++)
        cpus[cpu] = cpu;
    return count;
}
#endif
