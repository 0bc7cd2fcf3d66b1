#include "bvh/scenery.h"

// Of the rays that cross a triangle's bounds, about this many hit it.
static const float triangle_share = 0.2F;

static kb_status build(kb_geometry *geometry, const kb_runtime *runtime, kb_buffer *scratch,
                       uint32_t count, kb_fill_fn *fill, const void *context) {
    KB_TRY(kb_build_bvh(&geometry->tree, runtime, scratch, (kb_aabb_source){count, fill, context}));
    geometry->cross_section = (float)kb_cross_section(&geometry->tree);
    return KB_OK;
}

static void clear(kb_geometry *geometry) {
    geometry->tree.item_count = geometry->body_limit = 0;
    geometry->cross_section = 0;
}

kb_status kb_build_solids(kb_geometry *geometry, const kb_runtime *runtime, kb_buffer *scratch,
                          const kb_shapes *shapes, uint32_t layers) {
    clear(geometry);
    KB_TRY(kb_check_shapes(shapes));
    size_t padded_count = kb_round_up(shapes->count, KB_MAX_LANES);
    KB_TRY(kb_reserve(runtime, &geometry->records, padded_count * sizeof(kb_solid)));
    geometry->body_limit = shapes->count;
    kb_bounds_input input = {*shapes, layers, geometry->records.data};
    return build(geometry, runtime, scratch, shapes->count,
                 kb_bounds_kernels_for(runtime->isa)->fill, &input);
}

static kb_status place_mesh(const kb_placed_mesh *placed, kb_triangle *triangles) {
    KB_TRY(kb_check_corners(&placed->mesh));
    kb_transform transform = {placed->position, kb_quat_axes(kb_quat_normalize(placed->rotation))};
    for (uint32_t i = 0; i < placed->mesh.triangle_count; i++)
        triangles[i] = kb_make_triangle(&placed->mesh, &transform, i, placed->body, placed->layer);
    return KB_OK;
}

static bool fill_triangles(const void *context, const kb_aabb_columns *items, uint32_t begin,
                           uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        const kb_triangle *t = (const kb_triangle *)context + i;
        kb_aabb aabb = kb_triangle_aabb(t->a, t->b, t->c);
        if (t->has_area)
            kb_set_aabb(items, i, kb_aabb_low(&aabb), kb_aabb_high(&aabb));
        else
            kb_leave_aabb_out(items, i);
    }
    return true;
}

static kb_status check_mesh(const kb_placed_mesh *placed) {
    const kb_mesh *mesh = &placed->mesh;
    if ((mesh->triangle_count > 0 && (!mesh->vertices || !mesh->indices)) ||
        !kb_is_rotation(placed->rotation) || placed->layer > KB_SOLID_LAYER)
        return KB_INVALID_ARGUMENT;
    return placed->body < KB_MAX_ITEMS ? kb_check_point(placed->position) : KB_OVER_LIMIT;
}

kb_status kb_build_triangles(kb_geometry *geometry, const kb_runtime *runtime, kb_buffer *scratch,
                             const kb_placed_mesh *meshes, uint32_t count) {
    clear(geometry);
    if (count > 0 && !meshes)
        return KB_INVALID_ARGUMENT;
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        KB_TRY(check_mesh(&meshes[i]));
        total += meshes[i].mesh.triangle_count;
        geometry->body_limit = kb_max_u32(geometry->body_limit, meshes[i].body + 1);
    }
    if (total > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    KB_TRY(kb_reserve(runtime, &geometry->records, total * sizeof(kb_triangle)));
    kb_triangle *triangles = geometry->records.data;
    kb_status status = KB_OK;
    uint64_t mode = kb_enter_ieee_mode();
    for (size_t i = 0, first = 0; i < count && status == KB_OK; i++) {
        status = place_mesh(&meshes[i], triangles + first);
        first += meshes[i].mesh.triangle_count;
    }
    kb_leave_ieee_mode(mode);
    KB_TRY(status);
    geometry->tree.mark = KB_TRIANGLE_MARK;
    KB_TRY(build(geometry, runtime, scratch, (uint32_t)total, fill_triangles, triangles));
    geometry->cross_section *= triangle_share;
    return KB_OK;
}

void kb_free_geometry(kb_geometry *geometry, const kb_runtime *runtime) {
    kb_free_bvh(&geometry->tree, runtime);
    kb_free_buffer(runtime, &geometry->records);
}
