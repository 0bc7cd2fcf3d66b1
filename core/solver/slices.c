#include "solver/slices.h"

#include <string.h>

typedef struct selection {
    kb_select_fn *select;
    const void *context;
    size_t items;
    uint32_t slices;
    uint32_t *selected; // each slice writes from the place of its first item
    uint32_t *counts;
} selection;

static void select_in_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const selection *s = context;
    for (uint32_t slice = begin; slice < end; slice++) {
        const uint32_t first = kb_slice_start(s->items, slice, s->slices);
        s->counts[slice] = s->select(
            s->context, first, kb_slice_start(s->items, slice + 1, s->slices), s->selected + first);
    }
}

void kb_select(const kb_runtime *runtime, size_t items, uint32_t least_items, kb_select_fn *select,
               const void *context, kb_u32_array *list) {
    KB_ASSERT(list->capacity >= items);
    const uint32_t slices = kb_slice_count(runtime, items, least_items);
    if (slices == 1) {
        list->count = items > 0 ? select(context, 0, (uint32_t)items, list->at) : 0;
        return;
    }
    uint32_t counts[KB_MAX_SLICES];
    kb_run(runtime, slices, 1, select_in_slices,
           &(selection){select, context, items, slices, list->at, counts});
    list->count = 0;
    for (uint32_t slice = 0; slice < slices; slice++) {
        if (counts[slice] > 0)
            memmove(list->at + list->count, list->at + kb_slice_start(items, slice, slices),
                    counts[slice] * sizeof *list->at);
        list->count += counts[slice];
    }
}
