// The public pair search. It tries grid sweep-and-prune (grid_sap.h), which is the faster search.
// If the grid does not fit the scene, it falls back on BVH self-overlap (bvh_pairs.h). Both give
// the same sorted list.
#include "broadphase/bvh_pairs.h"
#include "broadphase/grid_sap.h"
#include "broadphase/pairs.h"
#include "geometry/bounds.h"

struct kb_broadphase {
    kb_runtime runtime;
    kb_grid_sap sap;
    kb_bvh_pair_search fallback;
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
    kb_free_grid_sap(&broadphase->sap, &runtime);
    kb_free_bvh_pair_search(&broadphase->fallback, &runtime);
    kb_free_pair_list(&broadphase->list, &runtime);
    kb_release(&runtime, broadphase, sizeof *broadphase);
}

kb_status kb_broadphase_find_item_pairs(kb_broadphase *broadphase, uint32_t count, kb_fill_fn *fill,
                                        const void *context, kb_pairs *pairs) {
    if (!broadphase || !pairs)
        return KB_INVALID_ARGUMENT;
    *pairs = (kb_pairs){0};
    const kb_runtime *runtime = &broadphase->runtime;
    kb_aabb_source source = {count, fill, context};
    bool grid_fits;
    KB_TRY(kb_grid_sap_find_pairs(&broadphase->sap, &broadphase->list, runtime, source, pairs,
                                  &grid_fits));
    if (grid_fits)
        return KB_OK;
    return kb_bvh_find_pairs(&broadphase->fallback, &broadphase->list, runtime, source, pairs);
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

// The kb_fill_fn for AABBs that the caller gives.
static bool copy_aabbs(const void *context, const kb_aabb_columns *items, uint32_t begin,
                       uint32_t end) {
    const kb_boxes *boxes = context;
    const size_t at = begin - items->first, count = end - begin;
    for (int axis = 2; axis >= 0; axis--) {
        const float *low = boxes->low[axis] + begin, *high = boxes->high[axis] + begin;
        float *restrict item_low = items->column[KB_LOW + axis] + at;
        float *restrict item_high = items->column[KB_HIGH + axis] + at;
        // An AABB that is empty on any axis is left out: its NaN is copied from z to y to x.
        const float *above = axis < 2 ? items->column[KB_LOW + axis + 1] + at : low;
        for (size_t i = 0; i < count; i++) {
            bool present = (low[i] <= high[i]) & !isnan(above[i]);
            float clamped = kb_clamp(low[i], -KB_FARTHEST, KB_FARTHEST);
            item_low[i] = present ? clamped : NAN;
            item_high[i] = kb_clamp(high[i], -KB_FARTHEST, KB_FARTHEST);
        }
    }
    for (uint32_t i = 0; i < count; i++)
        items->column[KB_CHILD][at + i] = kb_bits_float(begin + i);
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
    return kb_broadphase_find_item_pairs(broadphase, boxes->count, copy_aabbs, boxes, pairs);
}
