#include "world/index.h"

#include "raycast/cast.h"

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

void kb_index_destroy(kb_index *index) {
    if (!index)
        return;
    kb_runtime runtime = index->runtime;
    kb_free_solid_bvh(&index->solids, &runtime);
    kb_free_triangle_bvh(&index->triangles, &runtime);
    kb_free_build_scratch(&index->build_scratch, &runtime);
    kb_free_overlap_search(&index->overlaps, &runtime);
    kb_free_caster(&index->caster, &runtime);
    kb_release(&runtime, index, sizeof *index);
}

// A build that fails has changed the index too. Passes its status on.
static kb_status update_scene(kb_index *index, kb_status built) {
    index->scene = (kb_scene){0};
    kb_scene_add_solids(&index->scene, &index->solids);
    kb_scene_add_triangles(&index->scene, &index->triangles);
    return built;
}

kb_status kb_index_set_shapes(kb_index *index, const kb_shapes *shapes) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return update_scene(
        index, kb_build_solids(&index->solids, &index->runtime, &index->build_scratch, shapes));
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
