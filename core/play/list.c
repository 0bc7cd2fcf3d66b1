#include "play/list.h"

#include <string.h>

void kb_list_free(const kb_runtime *runtime, kb_list *list) {
    kb_release(runtime, list->data, list->item_size * list->capacity);
    *list = (kb_list){0};
}

kb_status kb_list_reserve(const kb_runtime *runtime, kb_list *list, size_t item_size,
                          size_t count) {
    if (count <= list->capacity)
        return KB_OK;
    if (count > UINT32_MAX / 2)
        return KB_OVER_LIMIT;
    uint32_t capacity = (uint32_t)(count + count / 2 + 8);
    void *data = kb_allocate(runtime, item_size * capacity);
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
    KB_TRY(kb_list_reserve(runtime, list, item_size, count));
    if (count > list->count) {
        memset((char *)list->data + item_size * list->count, 0, item_size * (count - list->count));
        list->count = (uint32_t)count;
    }
    return KB_OK;
}

kb_status kb_list_copy(const kb_runtime *runtime, kb_list *to, const kb_list *from) {
    KB_TRY(kb_list_reserve(runtime, to, from->item_size, from->count));
    if (from->count)
        memcpy(to->data, from->data, from->item_size * from->count);
    to->count = from->count;
    return KB_OK;
}
