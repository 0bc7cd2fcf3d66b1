#include "workloads/first_touch.h"

#include <string.h>

#define PAGE_BYTES 4096U

typedef struct clearing {
    char *columns;
    size_t column_count, count, item_size;
} clearing;

static void clear_items(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const clearing *c = context;
    for (size_t column = 0; column < c->column_count; column++)
        memset(c->columns + (column * c->count + begin) * c->item_size, 0,
               (end - begin) * c->item_size);
}

void kb_clear_on_workers(const kb_scheduler *scheduler, void *columns, uint32_t column_count,
                         uint32_t count, size_t item_size) {
    kb_parallel_for(scheduler, count, (uint32_t)(PAGE_BYTES / item_size), clear_items,
                    &(clearing){columns, column_count, count, item_size});
}
