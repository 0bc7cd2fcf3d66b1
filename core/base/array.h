// The one growable array. It is typed, aligned to a cache line, and never shrinks, so a steady
// workload stops allocating. All zeros is an empty array.
//
//     KB_ARRAY(kb_pair) pairs = {0};
//     KB_TRY(KB_RESERVE(runtime, pairs, 100));
//     KB_PUSH(pairs) = (kb_pair){1, 2}; // pairs.at[0], and pairs.count is 1
//     KB_FREE_ARRAY(runtime, pairs);
//
// Scratch memory is an array whose count stays 0: growing it then copies nothing.
#pragma once

#include "base/base.h"

// What the functions below see of any array.
typedef struct kb_raw_array {
    void *at;
    size_t count, capacity; // in items
    size_t bytes;           // allocated
} kb_raw_array;

#define KB_ARRAY(type)                                                                             \
    union {                                                                                        \
        kb_raw_array raw;                                                                          \
        struct {                                                                                   \
            __typeof__(type) *at;                                                                  \
            size_t count, capacity;                                                                \
        };                                                                                         \
    }

typedef KB_ARRAY(uint32_t) kb_u32_array;

// The macros that take a runtime return a kb_status. After a failure the array is as it was, and
// after a success `at` is never NULL.

// Makes room for `total` items. The first `count` are kept, and the others are unspecified.
#define KB_RESERVE(runtime, array, total)                                                          \
    kb_array_reserve(runtime, &(array).raw, sizeof(__typeof__(*(array).at)), total)
// Makes room for `more` items after the first `count`.
#define KB_RESERVE_MORE(runtime, array, more) KB_RESERVE(runtime, array, (array).count + (more))
// Empties the array, even if it fails, and makes room for `total` items.
#define KB_RESET(runtime, array, total) ((array).count = 0, KB_RESERVE(runtime, array, total))
// Sets the count. The items that this adds are all zeros.
#define KB_RESIZE(runtime, array, total)                                                           \
    kb_array_resize(runtime, &(array).raw, sizeof(__typeof__(*(array).at)), total)
// Copies `more` items to the end. The conditional makes the compiler check their type.
#define KB_APPEND(runtime, array, items, more)                                                     \
    kb_array_add(runtime, &(array).raw, sizeof(__typeof__(*(array).at)), 1 ? (items) : (array).at, \
                 more)
// Replaces the items of `to`. After a failure it is empty.
#define KB_COPY_ARRAY(runtime, to, from)                                                           \
    ((to).count = 0, KB_APPEND(runtime, to, (from).at, (from).count))
#define KB_FREE_ARRAY(runtime, array) kb_array_release(runtime, &(array).raw)

// A new last item, to be assigned to. The array must have room for it.
#define KB_PUSH(array) ((array).at[kb_array_push(&(array).raw)])

#define KB_SWAP_ARRAYS(a, b)                                                                       \
    do {                                                                                           \
        __typeof__(a) kb_swapped = (a);                                                            \
        (a) = (b);                                                                                 \
        (b) = kb_swapped;                                                                          \
    } while (0)

kb_status kb_array_reserve(const kb_runtime *runtime, kb_raw_array *array, size_t item_size,
                           size_t total);
kb_status kb_array_resize(const kb_runtime *runtime, kb_raw_array *array, size_t item_size,
                          size_t total);
kb_status kb_array_add(const kb_runtime *runtime, kb_raw_array *array, size_t item_size,
                       const void *items, size_t more);
void kb_array_release(const kb_runtime *runtime, kb_raw_array *array);

static inline size_t kb_array_push(kb_raw_array *array) {
    KB_ASSERT(array->count < array->capacity);
    return array->count++;
}
