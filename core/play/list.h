// Typed arrays that only grow, so that a steady step stops allocating. All zeros is empty.
#pragma once

#include "base/base.h"

typedef struct kb_list {
    void *data;
    uint32_t count, capacity;
    size_t item_size;
} kb_list;

// Code reads `at` and `count`; the functions below take `raw`.
#define KB_LIST(type)                                                                              \
    union {                                                                                        \
        kb_list raw;                                                                               \
        struct {                                                                                   \
            __typeof__(type) *at;                                                                  \
            uint32_t count, capacity;                                                              \
        };                                                                                         \
    }

// On failure each leaves the list as it was.
kb_status kb_list_reserve(const kb_runtime *runtime, kb_list *list, size_t item_size, size_t count);
// Raises the count to at least `count`, with items of all zeros.
kb_status kb_list_extend(const kb_runtime *runtime, kb_list *list, size_t item_size, size_t count);
kb_status kb_list_copy(const kb_runtime *runtime, kb_list *to, const kb_list *from);
void kb_list_free(const kb_runtime *runtime, kb_list *list);

// Room for `more` items past the count.
#define KB_ROOM(play, list, more)                                                                  \
    kb_list_reserve(&(play)->runtime, &(list).raw, sizeof *(list).at, (size_t)(list).count + (more))
#define KB_EXTEND(play, list, total)                                                               \
    kb_list_extend(&(play)->runtime, &(list).raw, sizeof *(list).at, total)
// Empties the list, and makes room for `total` items.
#define KB_RENEW(play, list, total) ((list).count = 0, KB_ROOM(play, list, total))
// The new last item of a list that has room for it.
#define KB_NEXT(list) ((list).at[(list).count++])
#define KB_FOLD(checksum, list) kb_checksum(checksum, (list).at, sizeof *(list).at *(list).count)
