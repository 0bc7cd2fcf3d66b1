#include "play/list.h"

#include <string.h>

static size_t bytes_for(size_t item_size, size_t count) {
    return (item_size * count + 63) / 64 * 64;
}

void kb_list_free(const kb_runtime *runtime, kb_list *list) {
    if (list->data)
        runtime->allocator.release(runtime->allocator.self, list->data,
                                   bytes_for(list->item_size, list->capacity));
    *list = (kb_list){0};
}

kb_status kb_list_reserve(const kb_runtime *runtime, kb_list *list, size_t item_size,
                          size_t count) {
    if (count <= list->capacity)
        return KB_OK;
    if (count > UINT32_MAX / 2)
        return KB_OVER_LIMIT;
    uint32_t capacity = (uint32_t)(count + count / 2 + 8);
    void *data =
        runtime->allocator.allocate(runtime->allocator.self, bytes_for(item_size, capacity));
    if (!data)
        return KB_OUT_OF_MEMORY;
    kb_list grown = {data, list->count, capacity, item_size};
    if (list->count)
        memcpy(data, list->data, item_size * list->count);
    kb_list_free(runtime, list);
    *list = grown;
    return KB_OK;
}

kb_status kb_list_extend(const kb_runtime *runtime, kb_list *list, size_t item_size, size_t count) {
    kb_status status = kb_list_reserve(runtime, list, item_size, count);
    if (status == KB_OK && count > list->count) {
        memset((char *)list->data + item_size * list->count, 0, item_size * (count - list->count));
        list->count = (uint32_t)count;
    }
    return status;
}

kb_status kb_list_copy(const kb_runtime *runtime, kb_list *to, const kb_list *from) {
    kb_status status = kb_list_reserve(runtime, to, from->item_size, from->count);
    if (status != KB_OK)
        return status;
    if (from->count)
        memcpy(to->data, from->data, from->item_size * from->count);
    to->count = from->count;
    return KB_OK;
}
