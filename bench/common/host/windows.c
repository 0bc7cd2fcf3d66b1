// All of the programs' Windows calls. The job system has its own, in jobs/system_windows.c.
#include "common/clock.h"
#include "common/host/host.h"
#include "common/host/survey.h"
#include "common/platform/platform.h"

#ifdef _WIN32
#include <errno.h>
#include <io.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define GROUP_CPUS 64 // CPU number 64 g + i is bit i of processor group g, as in the job system

typedef SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX record;

static double seconds_of(FILETIME time) {
    return (double)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 1e-7;
}

double kb_cpu_seconds(void) {
    FILETIME start, end, kernel = {0}, user = {0};
    GetThreadTimes(GetCurrentThread(), &start, &end, &kernel, &user);
    return seconds_of(kernel) + seconds_of(user);
}

double kb_system_seconds(void) {
    FILETIME start, end, kernel = {0}, user;
    GetProcessTimes(GetCurrentProcess(), &start, &end, &kernel, &user);
    return seconds_of(kernel);
}

void kb_yield(void) {
    SwitchToThread();
}

int kb_terminal_columns(void) {
    CONSOLE_SCREEN_BUFFER_INFO console;
    if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &console))
        return 0;
    return console.srWindow.Right - console.srWindow.Left + 1;
}

// A program that was started from a shell shares the console with that shell.
bool kb_has_own_window(void) {
    DWORD processes[2], mode;
    return GetConsoleProcessList(processes, 2) == 1 && kb_terminal_columns() &&
           GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode);
}

void kb_handle_signals(void (*handler)(int)) {
    signal(SIGINT, handler);
    signal(SIGBREAK, handler);
}

// Windows's stat gives every file the same number.
static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *file) {
    if (!path)
        return GetFileInformationByHandle(GetStdHandle(STD_OUTPUT_HANDLE), file);
    HANDLE handle = CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    bool known = GetFileInformationByHandle(handle, file);
    CloseHandle(handle);
    return known;
}

bool kb_same_file(const char *first, const char *second) {
    BY_HANDLE_FILE_INFORMATION a, b;
    return identify(first, &a) && identify(second, &b) &&
           a.dwVolumeSerialNumber == b.dwVolumeSerialNumber &&
           a.nFileIndexHigh == b.nFileIndexHigh && a.nFileIndexLow == b.nFileIndexLow;
}

// Links are rare here, and an output replaces one as it would a file.
bool kb_read_link(const char *path, char *target, size_t size) {
    (void)path;
    (void)target;
    (void)size;
    return false;
}

FILE *kb_open_in_place(const char *path) {
    return fopen(path, "wbN");
}

FILE *kb_create_temporary(char *name, unsigned mode) {
    (void)mode; // a file has its folder's permissions
    return _mktemp_s(name, strlen(name) + 1) ? NULL : fopen(name, "wbxN");
}

// Windows's rename refuses a name that is taken.
bool kb_replace_file(const char *from, const char *to) {
    if (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING))
        return true;
    DWORD cause = GetLastError();
    errno = cause == ERROR_ACCESS_DENIED || cause == ERROR_SHARING_VIOLATION ? EACCES : EINVAL;
    return false;
}

bool kb_can_pin(void) {
    return true;
}

static MEMORYSTATUSEX read_memory(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GlobalMemoryStatusEx(&memory);
    return memory;
}

// The second figure is what the process may still commit, which a job's limit lowers.
size_t kb_memory_left(const char *root) {
    (void)root;
    MEMORYSTATUSEX memory = read_memory();
    return min(memory.ullAvailPhys, memory.ullAvailPageFile);
}

typedef void any_fn(void);

static any_fn *find_in_ntdll(const char *name) {
    return (any_fn *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name);
}

// GetVersionEx tells a program without a manifest that this is Windows 8.
void kb_name_system(kb_machine *machine) {
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    any_fn *get_version = find_in_ntdll("RtlGetVersion");
    if (get_version)
        ((LONG(WINAPI *)(OSVERSIONINFOW *))get_version)(&version);
#ifdef __aarch64__
    const char *architecture = "aarch64";
#else
    const char *architecture = "x86_64";
#endif
    snprintf(machine->system, sizeof machine->system, "Windows %lu.%lu.%lu %s%s",
             version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber, architecture,
             find_in_ntdll("wine_get_version") ? " (Wine)" : "");
    WCHAR name[64];
    if (GetComputerNameExW(ComputerNameDnsHostname, name, &(DWORD){ARRAYSIZE(name)}))
        WideCharToMultiByte(CP_UTF8, 0, name, -1, machine->host_name, sizeof machine->host_name,
                            NULL, NULL);
    kb_name_cpu(machine, architecture);
}

static bool holds(const GROUP_AFFINITY *masks, WORD count, const kb_surveyed_cpu *cpu) {
    for (const GROUP_AFFINITY *mask = masks; mask < masks + count; mask++)
        if (mask->Group == cpu->number / GROUP_CPUS && mask->Mask >> cpu->number % GROUP_CPUS & 1)
            return true;
    return false;
}

// Adds a core's CPUs after the `count` that there are, and returns the new count.
static uint32_t read_core(const PROCESSOR_RELATIONSHIP *core, kb_surveyed_cpu *cpus,
                          uint32_t count) {
    kb_surveyed_cpu cpu = {.core = count, .traits.rank = core->EfficiencyClass};
    for (uint64_t bits = core->GroupMask->Mask; bits && count < KB_MAX_SURVEYED_CPUS;
         bits &= bits - 1) {
        cpu.number = core->GroupMask->Group * GROUP_CPUS + (uint32_t)__builtin_ctzll(bits);
        cpus[count++] = cpu;
    }
    return count;
}

static void read_socket(const PROCESSOR_RELATIONSHIP *package, uint32_t socket,
                        kb_surveyed_cpu *cpus, uint32_t count) {
    for (kb_surveyed_cpu *cpu = cpus; cpu < cpus + count; cpu++)
        if (holds(package->GroupMask, package->GroupCount, cpu))
            cpu->socket = socket;
}

static void read_cache(const CACHE_RELATIONSHIP *cache, kb_machine *machine, kb_surveyed_cpu *cpus,
                       uint32_t count) {
    if (cache->Type == CacheTrace)
        return;
    kb_cache_type type = cache->Type == CacheData          ? KB_DATA_CACHE
                         : cache->Type == CacheInstruction ? KB_INSTRUCTION_CACHE
                                                           : KB_UNIFIED_CACHE;
    // Older versions give one mask, and leave the count at 0.
    WORD masks = max(cache->GroupCount, 1);
    uint32_t sharing = 0;
    for (kb_surveyed_cpu *cpu = cpus; cpu < cpus + count; cpu++) {
        if (!holds(&cache->GroupMask, masks, cpu))
            continue;
        kb_note_cache(&cpu->traits, type, cache->Level, cache->CacheSize);
        sharing++;
    }
    kb_add_cache(machine, type, cache->Level, cache->CacheSize, sharing);
}

// The efficiency class is 0 on every core unless the CPU is hybrid, and higher on faster cores.
static void name_kinds(kb_surveyed_cpu *cpus, uint32_t count) {
    int fastest = 0;
    for (uint32_t i = 0; i < count; i++)
        fastest = max(fastest, cpus[i].traits.rank);
    for (uint32_t i = 0; i < count && fastest > 0; i++)
        strcpy(cpus[i].traits.type, cpus[i].traits.rank == fastest ? "Performance" : "Efficiency");
}

static const record *next(const record *item) {
    return (const record *)((const char *)item + item->Size);
}

// The records come in any order, so a first pass finds the CPUs that the others name.
uint32_t kb_survey_windows(const void *records, size_t size, kb_machine *machine,
                           kb_surveyed_cpu *cpus) {
    const record *end = (const record *)((const char *)records + size);
    uint32_t count = 0, sockets = 0;
    for (const record *item = records; item < end; item = next(item))
        if (item->Relationship == RelationProcessorCore)
            count = read_core(&item->Processor, cpus, count);
    for (const record *item = records; item < end; item = next(item)) {
        if (item->Relationship == RelationProcessorPackage)
            read_socket(&item->Processor, sockets++, cpus, count);
        if (item->Relationship == RelationCache)
            read_cache(&item->Cache, machine, cpus, count);
        machine->numa_nodes += item->Relationship == RelationNumaNode;
    }
    name_kinds(cpus, count);
    return count;
}

uint32_t kb_survey_system(kb_machine *machine, kb_surveyed_cpu *cpus) {
    machine->memory_bytes = read_memory().ullTotalPhys;
    DWORD size = 0;
    GetLogicalProcessorInformationEx(RelationAll, NULL, &size);
    record *records = malloc(size);
    uint32_t count = records && GetLogicalProcessorInformationEx(RelationAll, records, &size)
                         ? kb_survey_windows(records, size, machine, cpus)
                         : 0;
    free(records);
    return count;
}
#endif
