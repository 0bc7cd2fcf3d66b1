#include "world/index.h"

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

kb_status kb_index_set_shapes(kb_index *index, const kb_shapes *shapes) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return kb_build_solids(&index->solids, &index->runtime, &index->build_scratch, shapes);
}

kb_status kb_index_set_meshes(kb_index *index, const kb_placed_mesh *meshes, uint32_t count) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    return kb_build_triangles(&index->triangles, &index->runtime, &index->build_scratch, meshes,
                              count);
}

static kb_scene scene_of(const kb_index *index) {
    kb_scene scene = {0};
    kb_scene_add_solids(&scene, &index->solids);
    kb_scene_add_triangles(&scene, &index->triangles);
    return scene;
}

kb_status kb_index_query(kb_index *index, const kb_query *queries, uint32_t count,
                         kb_overlaps *overlaps) {
    if (!index)
        return KB_INVALID_ARGUMENT;
    kb_scene scene = scene_of(index);
    return kb_find_overlaps(&index->overlaps, &index->runtime, &scene, queries, count, overlaps);
}

kb_status kb_index_cast(kb_index *index, const kb_beam *beams, uint32_t count, kb_paths *paths) {
    if (!index || !paths)
        return KB_INVALID_ARGUMENT;
    *paths = (kb_paths){0};
    KB_TRY(kb_plan_cast(&index->caster, &index->runtime, beams, count));
    kb_scene scene = scene_of(index);
    kb_cast(&index->caster, &index->runtime, &scene, 0, KB_MAX_REWIND);
    *paths = index->caster.result;
    return KB_OK;
}
