#include "world/index.h"

#include "raycast/cast.h"
#include "sweep/sweep.h"

kb_status kb_index_create(const kb_runtime *runtime, kb_index **index) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    *index = NULL;
    kb_runtime resolved;
    KB_TRY(kb_resolve_runtime(runtime, &resolved));
    *index = kb_allocate(&resolved, sizeof **index);
    if (!*index)
        return KB_OUT_OF_MEMORY;
    (*index)->runtime = resolved;
    return KB_OK;
}

static const kb_geometry *geometry_in(const kb_shape_view *view, size_t body) {
    const uint8_t shape = view->shapes.shape[body];
    return shape == KB_SHAPE_HULL || shape == KB_SHAPE_COMPOUND ? view->geometry[body] : NULL;
}

static void drop_geometry(kb_index *index, size_t kept) {
    while (index->geometry.count > kept)
        kb_drop_geometry(index->geometry.at[--index->geometry.count]);
}

// Takes a checked view. Most views repeat the last one's geometries, and then no count changes. All
// references are added before any is dropped, since the index may hold a geometry's last.
static kb_status hold_geometry(kb_index *index, const kb_shape_view *view) {
    const size_t count = view->geometry ? view->shapes.count : 0;
    if (count > index->geometry.count)
        KB_TRY(KB_RESIZE(&index->runtime, index->geometry, count));
    const kb_geometry **held = index->geometry.at;
    for (size_t i = 0; i < count; i++)
        if (held[i] != geometry_in(view, i))
            kb_retain_geometry(geometry_in(view, i));
    for (size_t i = 0; i < count; i++) {
        if (held[i] != geometry_in(view, i))
            kb_drop_geometry(held[i]);
        held[i] = geometry_in(view, i);
    }
    drop_geometry(index, count);
    return KB_OK;
}

void kb_index_destroy(kb_index *index) {
    if (!index)
        return;
    kb_runtime runtime = index->runtime;
    kb_free_solid_bvh(&index->solids, &runtime);
    drop_geometry(index, 0);
    KB_FREE_ARRAY(&runtime, index->geometry);
    kb_free_triangle_bvh(&index->triangles, &runtime);
    kb_free_build_scratch(&index->build_scratch, &runtime);
    kb_free_overlap_search(&index->overlaps, &runtime);
    kb_free_caster(&index->caster, &runtime);
    kb_release(&runtime, index, sizeof *index);
}

// A build that fails has changed the index too. Passes its status on.
static kb_status update_scene(kb_index *index, kb_status built) {
    index->scene = (kb_scene){.geometry = index->geometry.count ? index->geometry.at : NULL};
    kb_scene_add_solids(&index->scene, &index->solids);
    kb_scene_add_triangles(&index->scene, &index->triangles);
    return built;
}

kb_status kb_index_set_shapes(kb_index *index, const kb_shapes *shapes) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    drop_geometry(index, 0);
    return update_scene(index,
                        kb_build_solids(&index->solids, &index->runtime, &index->build_scratch,
                                        shapes, (kb_general_shapes){0}));
}

static kb_status build_view(kb_index *index, const kb_shape_view *view) {
    if (!view)
        return KB_INVALID_ARGUMENT;
    KB_TRY(kb_build_solids(&index->solids, &index->runtime, &index->build_scratch, &view->shapes,
                           kb_general_of_view(view)));
    return hold_geometry(index, view);
}

kb_status kb_index_set_view(kb_index *index, const kb_shape_view *view) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    const kb_status status = build_view(index, view);
    if (status != KB_OK) {
        index->solids.bvh.item_count = 0;
        drop_geometry(index, 0);
    }
    return update_scene(index, status);
}

kb_status kb_index_set_meshes(kb_index *index, const kb_placed_mesh *meshes, uint32_t count) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return update_scene(index, kb_build_triangles(&index->triangles, &index->runtime,
                                                  &index->build_scratch, meshes, count));
}

kb_status kb_index_query(kb_index *index, const kb_query *queries, uint32_t count,
                         kb_overlaps *overlaps) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return kb_find_overlaps(&index->overlaps, &index->runtime, &index->scene, queries, count,
                            overlaps);
}

kb_status kb_index_sweep(kb_index *index, const kb_sweep *sweeps, uint32_t count,
                         kb_sweep_hit *hits) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return kb_sweep_scene(&index->runtime, &index->scene, sweeps, count, hits);
}

kb_status kb_index_cast(kb_index *index, const kb_beam *beams, uint32_t count, kb_paths *paths) {
    if (!index || !paths)
        return KB_INVALID_ARGUMENT;
    *paths = (kb_paths){0};
    KB_TRY(kb_plan_cast(&index->caster, &index->runtime, beams, count));
    kb_cast(&index->caster, &index->runtime, &index->scene, 0, KB_MAX_REWIND);
    *paths = index->caster.result;
    return KB_OK;
}

kb_status kb_index_closest_hits(const kb_index *index, const kb_rays *rays,
                                const kb_ray_hits *hits) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return kb_cast_rays(&index->runtime, &index->scene, rays, hits, NULL);
}

kb_status kb_index_any_hits(const kb_index *index, const kb_rays *rays, bool *blocked) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return kb_cast_rays(&index->runtime, &index->scene, rays, NULL, blocked);
}

kb_status kb_index_closest_hit(const kb_index *index, const kb_ray_def *ray, kb_ray_hit *hit) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return kb_cast_ray(index->runtime.isa, &index->scene, ray, hit, NULL);
}

kb_status kb_index_any_hit(const kb_index *index, const kb_ray_def *ray, bool *blocked) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return kb_cast_ray(index->runtime.isa, &index->scene, ray, NULL, blocked);
}
