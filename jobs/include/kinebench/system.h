// Aligned memory and a monotonic clock, for an allocator or an observer of your own. Standard C
// gives neither on every system.
#pragma once

#include <kinebench/status.h>
#include <stddef.h>
#include <stdint.h>

// `alignment` is a power of two, and `size` a multiple of it. Returns NULL without memory.
KB_API void *kb_allocate_aligned(size_t alignment, size_t size);

// Frees what kb_allocate_aligned gave, which `free` cannot do on Windows. NULL is ignored.
KB_API void kb_free_aligned(void *memory);

// Nanoseconds from an arbitrary start. It never goes back, and is the same on every thread.
KB_API uint64_t kb_clock_nanoseconds(void);
