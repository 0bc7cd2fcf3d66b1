#include "base/base.h"

#include <string.h>

static size_t block_size(size_t size) {
    return kb_round_up(size ? size : 1, KB_CACHE_LINE);
}

void *kb_allocate(const kb_runtime *runtime, size_t size) {
    void *memory = runtime->allocator.allocate(runtime->allocator.self, block_size(size));
    KB_ASSERT_ALIGNED(memory, KB_CACHE_LINE);
    return memory ? memset(memory, 0, size) : NULL;
}

void kb_release(const kb_runtime *runtime, void *memory, size_t size) {
    if (memory)
        runtime->allocator.release(runtime->allocator.self, memory, block_size(size));
}

static kb_status enlarge(const kb_runtime *runtime, kb_buffer *buffer, size_t size, bool keep) {
    if (buffer->data && size <= buffer->size)
        return KB_OK;
    // The headroom lets a count that wanders from frame to frame settle in one allocation.
    size = block_size(size + size / 4);
    char *data = runtime->allocator.allocate(runtime->allocator.self, size);
    if (!data)
        return KB_OUT_OF_MEMORY;
    if (keep) {
        if (buffer->data)
            memcpy(data, buffer->data, buffer->size);
        memset(data + buffer->size, 0, size - buffer->size);
    }
    kb_free_buffer(runtime, buffer);
    *buffer = (kb_buffer){data, size};
    return KB_OK;
}

kb_status kb_reserve(const kb_runtime *runtime, kb_buffer *buffer, size_t size) {
    return enlarge(runtime, buffer, size, false);
}

kb_status kb_grow(const kb_runtime *runtime, kb_buffer *buffer, size_t size) {
    return enlarge(runtime, buffer, size, true);
}

void kb_free_buffer(const kb_runtime *runtime, kb_buffer *buffer) {
    kb_release(runtime, buffer->data, buffer->size);
    *buffer = (kb_buffer){0};
}
