#include "stores/columns.h"

#include <string.h>

// A store's pointers have many types, so they are read and written as bytes.
static char *column_of(const kb_table *table, const kb_column *column, uint32_t which) {
    char *items;
    memcpy((void *)&items, (const char *)table + column->offset + which * sizeof items,
           sizeof items);
    return items;
}

static void set_column(kb_table *table, const kb_column *column, uint32_t which, char *items) {
    memcpy((char *)table + column->offset + which * sizeof items, (void *)&items, sizeof items);
}

// An odd number of cache lines, so that the same item of each column falls in a different cache
// set.
static size_t column_size(const kb_column *column, uint32_t capacity) {
    return kb_round_up((size_t)column->item_size * capacity, KB_CACHE_LINE) | KB_CACHE_LINE;
}

kb_status kb_table_reserve(const kb_runtime *runtime, kb_table *table, const kb_column *layout,
                           uint32_t count) {
    if (count <= table->capacity)
        return KB_OK;
    kb_table grown = {0};
    // By a quarter, as an array grows.
    grown.capacity = (uint32_t)kb_round_up(kb_max_u32(count, table->capacity / 4 * 5), KB_CHUNK);
    for (const kb_column *column = layout; column->repeat; column++)
        grown.size += column->repeat * column_size(column, grown.capacity);
    grown.memory = kb_allocate(runtime, grown.size);
    if (!grown.memory)
        return KB_OUT_OF_MEMORY;

    char *items = grown.memory;
    for (const kb_column *column = layout; column->repeat; column++) {
        for (uint32_t i = 0; i < column->repeat; i++) {
            if (table->capacity)
                memcpy(items, column_of(table, column, i),
                       (size_t)column->item_size * table->capacity);
            KB_ASSERT_ALIGNED(items, KB_CACHE_LINE);
            set_column(table, column, i, items);
            items += column_size(column, grown.capacity);
        }
    }
    kb_table_free(runtime, table);
    *table = grown;
    return KB_OK;
}

kb_status kb_table_copy(const kb_runtime *runtime, kb_table *to, const kb_table *from,
                        const kb_column *layout, uint32_t count) {
    KB_TRY(kb_table_reserve(runtime, to, layout, count));
    for (const kb_column *column = layout; to->capacity && column->repeat; column++) {
        size_t used = (size_t)column->item_size * count;
        for (uint32_t i = 0; i < column->repeat; i++) {
            char *items = column_of(to, column, i);
            if (used)
                memcpy(items, column_of(from, column, i), used);
            memset(items + used, 0, (size_t)column->item_size * (to->capacity - count));
        }
    }
    return KB_OK;
}

void kb_table_move(kb_table *table, const kb_column *layout, uint32_t to, uint32_t from,
                   uint32_t count) {
    for (const kb_column *column = layout; column->repeat; column++) {
        size_t size = column->item_size;
        for (uint32_t i = 0; i < column->repeat; i++) {
            char *items = column_of(table, column, i);
            memmove(items + size * to, items + size * from, size * count);
        }
    }
}

void kb_table_free(const kb_runtime *runtime, kb_table *table) {
    kb_release(runtime, table->memory, table->size);
    *table = (kb_table){0};
}

static const kb_column slot_layout[] = {
    KB_COLUMN(kb_slots, generation, uint32_t),
    KB_COLUMN(kb_slots, free_indices, uint32_t),
    {0},
};

kb_status kb_slots_reserve(const kb_runtime *runtime, kb_slots *slots, uint32_t more) {
    if (more > KB_MAX_ITEMS - slots->used)
        return KB_OVER_LIMIT;
    return kb_table_reserve(runtime, &slots->table, slot_layout, slots->used + more);
}

kb_status kb_slots_copy(const kb_runtime *runtime, kb_slots *to, const kb_slots *from) {
    KB_TRY(kb_table_copy(runtime, &to->table, &from->table, slot_layout, from->count));
    to->count = from->count;
    to->used = from->used;
    return KB_OK;
}
