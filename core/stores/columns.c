#include "stores/columns.h"

#include <string.h>

#define ITEMS_PER_JOB 4096U // four pages of a column of floats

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

typedef struct growth {
    const kb_table *table; // in its store, whose pointers are still those of the old columns
    const kb_column *layout;
    kb_table grown;
} growth;

// Fills some items of every new column. The system puts a page on the NUMA node that touches it
// first, and later loops share out the items in much the same way as this one.
static void fill_items(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const growth *g = context;
    const uint32_t kept = kb_max_u32(begin, kb_min_u32(end, g->table->capacity));
    char *items = g->grown.memory;
    for (const kb_column *column = g->layout; column->repeat; column++) {
        const size_t size = column->item_size, whole = column_size(column, g->grown.capacity);
        const size_t stop = end < g->grown.capacity ? size * end : whole;
        for (uint32_t i = 0; i < column->repeat; i++, items += whole) {
            if (kept > begin)
                memcpy(items + size * begin, column_of(g->table, column, i) + size * begin,
                       size * (kept - begin));
            memset(items + size * kept, 0, stop - size * kept);
        }
    }
}

kb_status kb_table_reserve(const kb_runtime *runtime, kb_table *table, const kb_column *layout,
                           uint32_t count) {
    if (count <= table->capacity)
        return KB_OK;
    kb_table grown = {0};
    // By a fifth, as an array grows.
    grown.capacity = (uint32_t)kb_round_up(kb_max_u32(count, table->capacity / 5 * 6), KB_CHUNK);
    for (const kb_column *column = layout; column->repeat; column++)
        grown.size += column->repeat * column_size(column, grown.capacity);
    grown.memory = runtime->allocator.allocate(runtime->allocator.self, grown.size);
    if (!grown.memory)
        return KB_OUT_OF_MEMORY;
    growth job = {table, layout, grown};
    if (grown.capacity > ITEMS_PER_JOB)
        kb_run(runtime, grown.capacity, ITEMS_PER_JOB, fill_items, &job);
    else
        fill_items(&job, 0, grown.capacity, 0);

    char *items = grown.memory;
    for (const kb_column *column = layout; column->repeat; column++) {
        for (uint32_t i = 0; i < column->repeat; i++) {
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
