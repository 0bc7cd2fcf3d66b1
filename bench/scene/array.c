#include "scene/array.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64
};

kb_array kb_make_array(kb_allocator allocator, size_t item_size) {
    return (kb_array){.item_size = item_size, .allocator = allocator};
}

static void release(const kb_array *array) {
    if (!array->allocator.release)
        free(array->items);
    else if (array->items)
        array->allocator.release(array->allocator.self, array->items, array->bytes);
}

void kb_array_free(kb_array *array) {
    release(array);
    *array = kb_make_array(array->allocator, array->item_size);
}

static bool grow(kb_array *array, size_t needed) {
    size_t bytes = array->bytes + array->bytes / 2;
    bytes = ((needed > bytes ? needed : bytes) / ALIGNMENT + 1) * ALIGNMENT;
    const kb_allocator *allocator = &array->allocator;
    void *items = allocator->allocate ? allocator->allocate(allocator->self, bytes)
                                      : aligned_alloc(ALIGNMENT, bytes);
    if (!items)
        return false;
    if (array->items)
        memcpy(items, array->items, array->count * array->item_size);
    release(array);
    array->items = items;
    array->bytes = bytes;
    return true;
}

void *kb_array_extend(kb_array *array, size_t count) {
    size_t needed = (array->count + count) * array->item_size;
    if ((!array->items || needed > array->bytes) && !grow(array, needed))
        return NULL;
    char *first = (char *)array->items + array->count * array->item_size;
    array->count += count;
    return memset(first, 0, count * array->item_size);
}

bool kb_array_append(kb_array *array, const void *items, size_t count) {
    void *first = kb_array_extend(array, count);
    if (first && count > 0)
        memcpy(first, items, count * array->item_size);
    return first != NULL;
}
