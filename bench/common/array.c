#include "common/array.h"

#include <kinebench/system.h>

static void *allocate(void *self, size_t size) {
    (void)self;
    return kb_allocate_aligned(KB_CACHE_LINE, size);
}

static void release(void *self, void *memory, size_t size) {
    (void)self;
    (void)size;
    kb_free_aligned(memory);
}

const kb_runtime kb_heap = {.allocator = {allocate, release, NULL}};
