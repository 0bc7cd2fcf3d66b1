#include "base/array.h"

#include <string.h>

kb_status kb_array_reserve(const kb_runtime *runtime, kb_raw_array *array, size_t item_size,
                           size_t total) {
    if (array->at && total <= array->capacity)
        return KB_OK;
    if (total > SIZE_MAX / 4 / item_size)
        return KB_OUT_OF_MEMORY;
    // The extra fifth lets a count that varies from frame to frame settle in one allocation.
    size_t bytes = kb_round_up(total ? (total + total / 5) * item_size : 1, KB_CACHE_LINE);
    void *items = runtime->allocator.allocate(runtime->allocator.self, bytes);
    if (!items)
        return KB_OUT_OF_MEMORY;
    KB_ASSERT_ALIGNED(items, KB_CACHE_LINE);
    kb_raw_array grown = {items, array->count, bytes / item_size, bytes};
    if (array->at)
        memcpy(items, array->at, array->count * item_size);
    kb_array_release(runtime, array);
    *array = grown;
    return KB_OK;
}

kb_status kb_array_resize(const kb_runtime *runtime, kb_raw_array *array, size_t item_size,
                          size_t total) {
    KB_TRY(kb_array_reserve(runtime, array, item_size, total));
    if (total > array->count)
        memset((char *)array->at + array->count * item_size, 0, (total - array->count) * item_size);
    array->count = total;
    return KB_OK;
}

kb_status kb_array_add(const kb_runtime *runtime, kb_raw_array *array, size_t item_size,
                       const void *items, size_t more) {
    KB_TRY(kb_array_reserve(runtime, array, item_size, array->count + more));
    if (more)
        memcpy((char *)array->at + array->count * item_size, items, more * item_size);
    array->count += more;
    return KB_OK;
}

void kb_array_release(const kb_runtime *runtime, kb_raw_array *array) {
    kb_release(runtime, array->at, array->bytes);
    *array = (kb_raw_array){0};
}
