// The driver of the pair search that pairs.h describes.
#include "overlap/pair_list.h"
#include "overlap/pairs.h"
#include "tree/bounds.h"

enum {
    LEAVES_PER_JOB = 32,
    PAIRS_PER_FLUSH = 1024, // so that workers seldom meet at the shared list
    PAIR_ROOM = PAIRS_PER_FLUSH + KB_WALK_YIELD + KB_MAX_LANES,
};

typedef struct pair_scratch {
    _Alignas(KB_CACHE_LINE) kb_walk walk;
    uint32_t approaches[2][KB_WALK_YIELD + KB_MAX_LANES];
    uint32_t pairs[2][PAIR_ROOM];
    uint32_t pair_count;
} pair_scratch;

struct kb_broadphase {
    kb_runtime runtime;
    kb_tree tree;
    kb_buffer build_scratch;
    kb_buffer scratch; // a pair_scratch for each worker
    kb_pair_list list;
};

kb_status kb_broadphase_create(const kb_runtime *runtime, kb_broadphase **broadphase) {
    if (!broadphase)
        return KB_INVALID_ARGUMENT;
    *broadphase = NULL;
    kb_runtime resolved;
    KB_TRY(kb_resolve_runtime(runtime, &resolved));
    *broadphase = kb_allocate(&resolved, sizeof **broadphase);
    if (!*broadphase)
        return KB_OUT_OF_MEMORY;
    (*broadphase)->runtime = resolved;
    return KB_OK;
}

void kb_broadphase_destroy(kb_broadphase *broadphase) {
    if (!broadphase)
        return;
    kb_runtime runtime = broadphase->runtime;
    kb_free_tree(&broadphase->tree, &runtime);
    kb_free_buffer(&runtime, &broadphase->build_scratch);
    kb_free_buffer(&runtime, &broadphase->scratch);
    kb_free_pair_list(&broadphase->list, &runtime);
    kb_release(&runtime, broadphase, sizeof *broadphase);
}

static bool flush(kb_broadphase *broadphase, pair_scratch *s) {
    uint32_t count = s->pair_count;
    s->pair_count = 0;
    return kb_add_pairs(&broadphase->list, s->pairs[0], s->pairs[1], count);
}

// Returns false when the list wants no more.
static bool pair_leaves(kb_broadphase *broadphase, pair_scratch *s, uint32_t first,
                        uint32_t count) {
    const kb_tree *tree = &broadphase->tree;
    const kb_pair_kernels *kernels = kb_pair_kernels_for(broadphase->runtime.isa);
    kb_walk_boxes(&s->walk, tree, broadphase->runtime.isa, kb_tree_box(tree, first), count);
    const uint32_t *visits;
    for (uint32_t visit_count; (visit_count = kb_walk_next_leaves(&s->walk, &visits)) > 0;) {
        uint32_t near = kernels->approach(tree, first, visits, visit_count,
                                          (kb_columns){s->approaches[0], s->approaches[1]});
        for (uint32_t i = 0; i < near; i += KB_WALK_STRIDE) {
            kb_columns approaches = {s->approaches[0] + i, s->approaches[1] + i};
            kb_columns pairs = {s->pairs[0] + s->pair_count, s->pairs[1] + s->pair_count};
            s->pair_count +=
                kernels->meet(tree, approaches, kb_min_u32(near - i, KB_WALK_STRIDE), pairs);
            if (s->pair_count >= PAIRS_PER_FLUSH && !flush(broadphase, s))
                return false;
        }
    }
    return true;
}

static void search_leaves(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    kb_broadphase *broadphase = context;
    pair_scratch *s = (pair_scratch *)broadphase->scratch.data + worker;
    s->pair_count = 0;
    for (uint32_t leaf = begin; leaf < end; leaf += LEAVES_PER_JOB)
        if (!pair_leaves(broadphase, s, broadphase->tree.first_leaf + leaf,
                         kb_min_u32(end - leaf, LEAVES_PER_JOB)))
            return;
    flush(broadphase, s);
}

static void search(void *context) {
    kb_broadphase *broadphase = context;
    kb_run(&broadphase->runtime, broadphase->tree.leaf_count, LEAVES_PER_JOB, search_leaves,
           broadphase);
}

kb_status kb_broadphase_find_item_pairs(kb_broadphase *broadphase, uint32_t count, kb_fill_fn *fill,
                                        const void *context, kb_pairs *pairs) {
    if (!broadphase || !pairs)
        return KB_INVALID_ARGUMENT;
    *pairs = (kb_pairs){0};
    const kb_runtime *runtime = &broadphase->runtime;
    KB_TRY(kb_reserve(runtime, &broadphase->scratch,
                      runtime->scheduler.workers * sizeof(pair_scratch)));
    KB_TRY(kb_build_tree(&broadphase->tree, runtime, &broadphase->build_scratch, count, fill,
                         context));
    return kb_collect_pairs(&broadphase->list, runtime, count, count, search, broadphase, pairs);
}

kb_status kb_broadphase_find_pairs(kb_broadphase *broadphase, const kb_shapes *shapes,
                                   uint32_t layers, kb_pairs *pairs) {
    if (!broadphase)
        return KB_INVALID_ARGUMENT;
    KB_TRY(kb_check_shapes(shapes));
    kb_bounds_input input = {.shapes = *shapes, .layers = layers};
    kb_fill_fn *fill = kb_bounds_kernels_for(broadphase->runtime.isa)->fill;
    return kb_broadphase_find_item_pairs(broadphase, shapes->count, fill, &input, pairs);
}

static bool copy_boxes(const void *context, const kb_items *items, uint32_t begin, uint32_t end) {
    const kb_boxes *boxes = context;
    for (int axis = 2; axis >= 0; axis--) {
        const float *low = boxes->low[axis], *high = boxes->high[axis];
        float *restrict item_low = items->column[KB_LOW + axis];
        float *restrict item_high = items->column[KB_HIGH + axis];
        // An empty box's NaN is passed down from axis to axis, and so ends up in low x.
        const float *above = axis < 2 ? items->column[KB_LOW + axis + 1] : low;
        for (size_t i = begin; i < end; i++) {
            bool present = (low[i] <= high[i]) & !isnan(above[i]);
            float clamped = kb_clamp(low[i], -KB_FARTHEST, KB_FARTHEST);
            item_low[i] = present ? clamped : NAN;
            item_high[i] = kb_clamp(high[i], -KB_FARTHEST, KB_FARTHEST);
        }
    }
    for (uint32_t i = begin; i < end; i++)
        items->column[KB_CHILD][i] = kb_bits_float(i);
    return true;
}

kb_status kb_broadphase_find_box_pairs(kb_broadphase *broadphase, const kb_boxes *boxes,
                                       kb_pairs *pairs) {
    if (!boxes)
        return KB_INVALID_ARGUMENT;
    if (boxes->count > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    for (int axis = 0; axis < 3; axis++)
        if (boxes->count > 0 && (!boxes->low[axis] || !boxes->high[axis]))
            return KB_INVALID_ARGUMENT;
    return kb_broadphase_find_item_pairs(broadphase, boxes->count, copy_boxes, boxes, pairs);
}
