// Structure-of-arrays (SoA) storage. A store is a struct of column pointers, and a layout lists
// them, so that growing, copying and freeing are written once for every store.
#pragma once

#include "base/base.h"

// A chunk is the 64 bodies of one word of a bitset. Capacities are multiples of it, so kernels read
// and write whole chunks.
#define KB_CHUNK 64U

// `repeat` adjacent pointers of a store, each to items of `item_size` bytes.
typedef struct kb_column {
    uint32_t offset, item_size, repeat;
} kb_column;

#define KB_COLUMN(store, member, type)                                                             \
    { offsetof(store, member), sizeof(type), 1 }
#define KB_COLUMNS(store, member, type, repeat)                                                    \
    { offsetof(store, member), sizeof(type), repeat }

// The first member of every store. All zeros is empty.
typedef struct kb_table {
    char *memory;
    size_t size;
    uint32_t capacity;
} kb_table;

// A layout ends with an entry of zeros. Growing keeps the items and zeroes the new ones; a failure
// leaves the store as it was.
kb_status kb_table_reserve(const kb_runtime *runtime, kb_table *table, const kb_column *layout,
                           uint32_t count);
// Copies the first `count` items, and zeroes the rest of `to`.
kb_status kb_table_copy(const kb_runtime *runtime, kb_table *to, const kb_table *from,
                        const kb_column *layout, uint32_t count);
void kb_table_move(kb_table *table, const kb_column *layout, uint32_t to, uint32_t from,
                   uint32_t count);
void kb_table_free(const kb_runtime *runtime, kb_table *table);

// Hands out the indices of a store. A generation is odd while its index is in use, so an id of all
// zeros names nothing. All zeros is empty.
typedef struct kb_slots {
    kb_table table;
    uint32_t *generation;
    uint32_t *free_indices; // a stack of count - used
    uint32_t count;         // indices ever handed out
    uint32_t used;
} kb_slots;

// Makes room for `more` indices. The store that they index then needs room for `used + more`.
kb_status kb_slots_reserve(const kb_runtime *runtime, kb_slots *slots, uint32_t more);
kb_status kb_slots_copy(const kb_runtime *runtime, kb_slots *to, const kb_slots *from);

static inline uint32_t kb_slots_take(kb_slots *slots) {
    uint32_t spare = slots->count - slots->used++;
    uint32_t index = spare ? slots->free_indices[spare - 1] : slots->count++;
    slots->generation[index]++;
    return index;
}

// The index that kb_slots_take will give after `earlier` other calls.
static inline uint32_t kb_slots_peek(const kb_slots *slots, uint32_t earlier) {
    uint32_t spare = slots->count - slots->used;
    return earlier < spare ? slots->free_indices[spare - 1 - earlier] : slots->used + earlier;
}

static inline void kb_slots_give_back(kb_slots *slots, uint32_t index) {
    slots->generation[index]++;
    slots->free_indices[slots->count - slots->used--] = index;
}

static inline bool kb_slots_hold(const kb_slots *slots, uint32_t index, uint32_t generation) {
    return index < slots->count && (generation & 1) && slots->generation[index] == generation;
}

static inline kb_vec3 kb_get3(float *const columns[3], size_t at) {
    return kb_v3(columns[0][at], columns[1][at], columns[2][at]);
}

static inline void kb_put3(float *const columns[3], size_t at, kb_vec3 v) {
    columns[0][at] = v.x;
    columns[1][at] = v.y;
    columns[2][at] = v.z;
}

static inline kb_quat kb_get4(float *const columns[4], size_t at) {
    return (kb_quat){columns[0][at], columns[1][at], columns[2][at], columns[3][at]};
}

static inline void kb_put4(float *const columns[4], size_t at, kb_quat q) {
    kb_put3(columns, at, kb_v3(q.x, q.y, q.z));
    columns[3][at] = q.w;
}
