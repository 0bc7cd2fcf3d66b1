#include "common/array.h"

#include <stdlib.h>

static void *allocate(void *self, size_t size) {
    (void)self;
    return aligned_alloc(KB_CACHE_LINE, size);
}

static void release(void *self, void *memory, size_t size) {
    (void)self;
    (void)size;
    free(memory);
}

const kb_runtime kb_heap = {.allocator = {allocate, release, NULL}};
