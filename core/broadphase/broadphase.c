// The public pair search. It tries three searches in turn, which all give the same sorted list: an
// implicit grid for a small scene (implicit_grid.h), grid sweep-and-prune (grid_sap.h), and, if
// neither grid fits the scene, BVH self-overlap (bvh_pairs.h).
#include "broadphase/bvh_pairs.h"
#include "broadphase/grid_sap.h"
#include "broadphase/implicit_grid.h"
#include "broadphase/pairs.h"
#include "geometry/bounds.h"

struct kb_broadphase {
    kb_runtime runtime;
    kb_implicit_grid implicit_grid;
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
    kb_free_implicit_grid(&broadphase->implicit_grid, &runtime);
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
    KB_TRY(kb_measure_scene(&broadphase->sap, runtime, source));
    KB_TRY(kb_implicit_grid_find_pairs(&broadphase->implicit_grid, runtime, &broadphase->sap.scene,
                                       pairs, &grid_fits));
    if (!grid_fits)
        KB_TRY(kb_grid_sap_find_pairs(&broadphase->sap, &broadphase->list, runtime, pairs,
                                      &grid_fits));
    if (grid_fits)
        return KB_OK;
    return kb_bvh_find_pairs(&broadphase->fallback, &broadphase->list, runtime, source, pairs);
}

static kb_status find_shape_pairs(kb_broadphase *broadphase, const kb_shapes *shapes,
                                  kb_general_shapes general, uint32_t layers, kb_pairs *pairs) {
    if (!broadphase)
        return KB_INVALID_ARGUMENT;
    KB_TRY(kb_check_shapes(shapes));
    kb_bounds_input input = {.shapes = *shapes, .layers = layers, .general = general};
    kb_fill_fn *fill = kb_bounds_kernels_for(broadphase->runtime.isa)->fill;
    return kb_broadphase_find_item_pairs(broadphase, shapes->count, fill, &input, pairs);
}

kb_status kb_broadphase_find_pairs(kb_broadphase *broadphase, const kb_shapes *shapes,
                                   uint32_t layers, kb_pairs *pairs) {
    return find_shape_pairs(broadphase, shapes, (kb_general_shapes){0}, layers, pairs);
}

kb_status kb_broadphase_find_view_pairs(kb_broadphase *broadphase, const kb_shape_view *view,
                                        uint32_t layers, kb_pairs *pairs) {
    if (!view)
        return KB_INVALID_ARGUMENT;
    return find_shape_pairs(broadphase, &view->shapes, kb_general_of_view(view), layers, pairs);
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
    if (!broadphase)
        return KB_INVALID_ARGUMENT;
    kb_fill_fn *fill = kb_sap_kernels_for(broadphase->runtime.isa)->copy_aabbs;
    return kb_broadphase_find_item_pairs(broadphase, boxes->count, fill, boxes, pairs);
}
