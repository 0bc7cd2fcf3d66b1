// The bits are those of "CPUID" and "XGETBV" in Intel's Software Developer's Manual, volume 2.
#include "simd/x86_extensions.h"

#ifdef __x86_64__
#include "base/assert.h"

#include <cpuid.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

// The registers that the operating system must save for a thread, as bits of XCR0.
#define YMM 0x06
#ifdef __APPLE__
#define ZMM YMM // macOS starts to save them when a thread first uses one
#else
#define ZMM 0xe6
#endif

enum {
    LEAF_1_ECX,
    LEAF_7_EBX,
    LEAF_7_ECX,
    WORD_COUNT
};

static const struct {
    const char *name;
    uint8_t word, bit, registers;
} extensions[] = {
    {"sse4.2", LEAF_1_ECX, 20, 0},       {"popcnt", LEAF_1_ECX, 23, 0},
    {"avx", LEAF_1_ECX, 28, YMM},        {"fma", LEAF_1_ECX, 12, YMM},
    {"f16c", LEAF_1_ECX, 29, YMM},       {"avx2", LEAF_7_EBX, 5, YMM},
    {"bmi", LEAF_7_EBX, 3, 0},           {"bmi2", LEAF_7_EBX, 8, 0},
    {"avx512f", LEAF_7_EBX, 16, ZMM},    {"avx512dq", LEAF_7_EBX, 17, ZMM},
    {"avx512cd", LEAF_7_EBX, 28, ZMM},   {"avx512bw", LEAF_7_EBX, 30, ZMM},
    {"avx512vl", LEAF_7_EBX, 31, ZMM},   {"avx512vbmi", LEAF_7_ECX, 1, ZMM},
    {"avx512vbmi2", LEAF_7_ECX, 6, ZMM}, {"avx512vpopcntdq", LEAF_7_ECX, 14, ZMM},
};

#define EXTENSION_COUNT (sizeof extensions / sizeof *extensions)

// Bit i is extensions[i]. The bit after them is always set.
static uint32_t ask_cpu(void) {
    unsigned words[WORD_COUNT] = {0}, eax, ebx, edx, saved = 0;
    __get_cpuid(1, &eax, &ebx, &words[LEAF_1_ECX], &edx);
    __get_cpuid_count(7, 0, &eax, &words[LEAF_7_EBX], &words[LEAF_7_ECX], &edx);
    if (words[LEAF_1_ECX] & bit_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    uint32_t found = 1U << EXTENSION_COUNT;
    for (uint32_t i = 0; i < EXTENSION_COUNT; i++)
        if ((words[extensions[i].word] >> extensions[i].bit & 1) &&
            !(extensions[i].registers & ~saved))
            found |= 1U << i;
    return found;
}

bool kb_x86_has(const char *extension) {
    // CPUID takes microseconds in a virtual machine. Threads that race here store the same answer.
    static _Atomic uint32_t found;
    if (!found)
        found = ask_cpu();
    uint32_t i = 0;
    while (i < EXTENSION_COUNT && strcmp(extensions[i].name, extension) != 0)
        i++;
    KB_ASSERT(i < EXTENSION_COUNT);
    return i < EXTENSION_COUNT && (found >> i & 1);
}
#endif
