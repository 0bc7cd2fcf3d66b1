// The job system's Windows calls. processor_groups.c has the arithmetic of machines past 64 CPUs.
#include "system.h"

#ifdef _WIN32
#include "processor_groups.h"

#include <malloc.h>
#include <process.h>
#include <windows.h>

// Address space only. Without a size, a worker gets that of the program's main thread.
#define STACK_BYTES (2U << 20)

void *kb_allocate_aligned(size_t alignment, size_t size) {
    return _aligned_malloc(size, alignment);
}

void kb_free_aligned(void *memory) {
    _aligned_free(memory);
}

uint64_t kb_clock_nanoseconds(void) {
    LARGE_INTEGER counter, frequency;
    QueryPerformanceCounter(&counter);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)counter.QuadPart, hertz = (uint64_t)frequency.QuadPart;
    // In two parts, because the ticks of half an hour would overflow when multiplied.
    return ticks / hertz * 1000000000 + ticks % hertz * 1000000000 / hertz;
}

static unsigned __stdcall run_thread(void *self) {
    const kb_thread *thread = self;
    thread->main(thread->argument);
    return 0;
}

bool kb_thread_start(kb_thread *thread) {
    thread->handle = (HANDLE)_beginthreadex(NULL, STACK_BYTES, run_thread, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != NULL;
}

void kb_thread_join(kb_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void kb_thread_yield(void) {
    SwitchToThread();
}

bool kb_thread_key_create(kb_thread_key *key) {
    *key = TlsAlloc();
    return *key != TLS_OUT_OF_INDEXES;
}

void kb_thread_key_destroy(kb_thread_key key) {
    TlsFree(key);
}

bool kb_thread_key_set(kb_thread_key key, void *value) {
    return TlsSetValue(key, value);
}

void *kb_thread_key_get(kb_thread_key key) {
    return TlsGetValue(key);
}

bool kb_semaphore_create(kb_semaphore *semaphore) {
    *semaphore = CreateSemaphoreW(NULL, 0, MAXLONG, NULL);
    return *semaphore != NULL;
}

void kb_semaphore_destroy(kb_semaphore *semaphore) {
    CloseHandle(*semaphore);
}

void kb_semaphore_post(kb_semaphore *semaphore) {
    ReleaseSemaphore(*semaphore, 1, NULL);
}

void kb_semaphore_wait(kb_semaphore *semaphore) {
    WaitForSingleObject(*semaphore, INFINITE);
}

static bool set_affinity(HANDLE thread, uint32_t group, uint64_t mask) {
    return SetThreadGroupAffinity(thread, &(GROUP_AFFINITY){.Mask = mask, .Group = (WORD)group},
                                  NULL);
}

static uint64_t bit_of(uint32_t cpu) {
    return UINT64_C(1) << cpu % KB_GROUP_CPUS;
}

kb_status kb_pin_thread(const kb_thread *thread, uint32_t cpu) {
    return set_affinity(thread->handle, cpu / KB_GROUP_CPUS, bit_of(cpu)) ? KB_OK : KB_SYSTEM_ERROR;
}

kb_status kb_pin_caller(uint32_t cpu, kb_caller_pin *pin) {
    // GetCurrentThread's handle would name whichever thread destroys the pool.
    kb_thread caller = {.handle = OpenThread(THREAD_QUERY_INFORMATION | THREAD_SET_INFORMATION,
                                             FALSE, GetCurrentThreadId())};
    if (!caller.handle)
        return KB_SYSTEM_ERROR;
    GROUP_AFFINITY earlier;
    if (!GetThreadGroupAffinity(caller.handle, &earlier) || earlier.Group >= KB_MAX_GROUPS ||
        kb_pin_thread(&caller, cpu) != KB_OK) {
        CloseHandle(caller.handle);
        return KB_SYSTEM_ERROR;
    }
    *pin = (kb_caller_pin){.thread = (intptr_t)caller.handle, .cpu = cpu};
    pin->earlier_mask[earlier.Group] = earlier.Mask;
    return KB_OK;
}

void kb_unpin(const kb_caller_pin *pin) {
    HANDLE thread = (HANDLE)pin->thread;
    if (!thread)
        return;
    // If other code has changed the affinity mask since, leave it as it is.
    GROUP_AFFINITY now;
    if (GetThreadGroupAffinity(thread, &now) && now.Group == pin->cpu / KB_GROUP_CPUS &&
        now.Mask == bit_of(pin->cpu))
        for (uint32_t group = 0; group < KB_MAX_GROUPS; group++)
            if (pin->earlier_mask[group])
                set_affinity(thread, group, pin->earlier_mask[group]);
    CloseHandle(thread);
}

// A system that does not answer is taken to have one CPU.
static kb_processor_groups read_groups(void) {
    struct {
        SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX record;
        PROCESSOR_GROUP_INFO further_groups[KB_MAX_GROUPS - 1];
    } answer;
    DWORD size = sizeof answer;
    GROUP_AFFINITY own;
    if (!GetLogicalProcessorInformationEx(RelationGroup, &answer.record, &size) ||
        !GetThreadGroupAffinity(GetCurrentThread(), &own))
        return (kb_processor_groups){.count = 1, .active = {1}, .affinity = 1};
    kb_processor_groups groups = {
        .count = answer.record.Group.ActiveGroupCount, .own = own.Group, .affinity = own.Mask};
    const PROCESSOR_GROUP_INFO *listed = answer.record.Group.GroupInfo;
    for (uint32_t group = 0; group < groups.count; group++)
        groups.active[group] = listed[group].ActiveProcessorMask;
    return groups;
}

// Before Windows 11, all threads of a process start in one group and stay there.
void kb_spread_thread(const kb_thread *thread, uint32_t worker, uint32_t threads) {
    kb_processor_groups groups = read_groups();
    uint32_t group = kb_group_of_worker(&groups, worker, threads);
    if (group != groups.own)
        set_affinity(thread->handle, group, groups.active[group]);
}

uint32_t kb_cpu_quota(void) {
    return UINT32_MAX;
}

uint32_t kb_allowed_cpus(uint32_t *cpus, uint32_t capacity) {
    kb_processor_groups groups = read_groups();
    return kb_cpus_in_groups(&groups, cpus, capacity);
}
#endif
