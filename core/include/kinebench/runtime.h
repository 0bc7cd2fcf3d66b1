// How the kernels run: on which instruction set, which threads and whose memory. None of the three
// changes a single bit of any result. Nor does the caller's floating-point mode: a step, and every
// job, runs in IEEE's default mode and then puts the caller's back.
#pragma once

#include <kinebench/isas.h>
#include <kinebench/jobs.h>
#include <stdbool.h>
#include <stddef.h>

#define KB_MAX_ITEMS 16777216U // bodies, rope segments, beams, queries or triangles
#define KB_MAX_COORDINATE 1000000.0F

typedef enum kb_isa {
    KB_ISA_BEST = 0,                 // the fastest that this CPU has
    KB_ISA_SCALAR,                   // the scalar twins of the SIMD kernels
    KB_ISA_TABLE(KB_ISA_ROW_VALUE, ) // KB_ISA_SSE4, KB_ISA_AVX2, KB_ISA_AVX512, KB_ISA_NEON
    KB_ISA_COUNT,
} kb_isa;

// "best", "scalar", or a name in isas.h, such as "avx2"; NULL for any other value.
KB_API const char *kb_isa_name(kb_isa isa);
KB_API bool kb_isa_usable(kb_isa isa);
KB_API kb_isa kb_best_isa(void);

// All zeros means aligned_alloc and free; otherwise both functions are needed. `allocate` returns
// NULL or memory aligned to 64 bytes, and `size` is a multiple of 64. Both may be called from any
// of the scheduler's threads.
typedef struct kb_allocator {
    void *(*allocate)(void *self, size_t size);
    void (*release)(void *self, void *memory, size_t size);
    void *self;
} kb_allocator;

// All zeros is the best ISA, the calling thread and the C heap. Objects keep a copy of the runtime
// that they were created with, so its scheduler and allocator must outlive them. One thread at a
// time may use an object, but see rays.h.
typedef struct kb_runtime {
    kb_isa isa;
    kb_scheduler scheduler;
    kb_allocator allocator;
} kb_runtime;
