#include "bvh/scenery.h"

// Of the rays that cross a triangle's bounds, about this many hit it.
static const float triangle_share = 0.2F;

// By Cauchy's formula, a convex body's mean shadow is a quarter of its surface.
static float cross_section_of(const kb_bvh *tree) {
    double total = 0;
    for (uint32_t leaf = 0; leaf < tree->leaf_count; leaf++) {
        const float *node = kb_bvh_node(tree, tree->first_leaf + leaf);
        float sides[3][KB_MAX_LANES];
        for (size_t axis = 0; axis < 3; axis++)
            for (size_t i = 0; i < tree->width; i++)
                sides[axis][i] =
                    kb_clamp(kb_min(node[(KB_HIGH + axis) * tree->width + i], KB_FARTHEST) -
                                 node[(KB_LOW + axis) * tree->width + i],
                             0, 4 * KB_MAX_COORDINATE);
        float half_surfaces = 0;
        for (size_t i = 0; i < tree->width; i++)
            half_surfaces += sides[0][i] * (sides[1][i] + sides[2][i]) + sides[1][i] * sides[2][i];
        total += half_surfaces / 2;
    }
    return (float)total;
}

static kb_status build(kb_geometry *geometry, const kb_runtime *runtime, kb_buffer *scratch,
                       uint32_t count, kb_fill_fn *fill, const void *context) {
    KB_TRY(kb_build_bvh(&geometry->tree, runtime, scratch, (kb_aabb_source){count, fill, context}));
    geometry->cross_section = cross_section_of(&geometry->tree);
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

// In double, where the edges are exact and a sliver's normal is still true.
static kb_vec3 normal_of(kb_vec3 a, kb_vec3 b, kb_vec3 c) {
    double u[3] = {(double)b.x - a.x, (double)b.y - a.y, (double)b.z - a.z};
    double v[3] = {(double)c.x - a.x, (double)c.y - a.y, (double)c.z - a.z};
    double n[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
    double length = sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
    if (length == 0)
        return kb_v3(0, 0, 0);
    return kb_v3((float)(n[0] / length), (float)(n[1] / length), (float)(n[2] / length));
}

static kb_status place_mesh(const kb_placed_mesh *placed, kb_triangle *triangles) {
    const kb_mesh *mesh = &placed->mesh;
    kb_axes axes = kb_quat_axes(kb_quat_normalize(placed->rotation));
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        kb_vec3 corners[3];
        for (size_t corner = 0; corner < 3; corner++) {
            uint32_t vertex = mesh->indices[3 * t + corner];
            if (vertex >= mesh->vertex_count)
                return KB_INVALID_ARGUMENT;
            KB_TRY(kb_check_point(mesh->vertices[vertex]));
            corners[corner] = kb_add(placed->position, kb_to_world(axes, mesh->vertices[vertex]));
        }
        triangles[t] = (kb_triangle){.a = corners[0],
                                     .b = corners[1],
                                     .c = corners[2],
                                     .normal = normal_of(corners[0], corners[1], corners[2]),
                                     .layer = placed->layer,
                                     .body = placed->body};
    }
    return KB_OK;
}

static bool fill_triangles(const void *context, const kb_aabb_columns *items, uint32_t begin,
                           uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        const kb_triangle *t = (const kb_triangle *)context + i;
        if (kb_magnitude(t->normal) == 0) {
            kb_leave_aabb_out(items, i);
            continue;
        }
        kb_vec3 low = kb_lowest(kb_lowest(t->a, t->b), t->c);
        kb_vec3 high = kb_highest(kb_highest(t->a, t->b), t->c);
        float pad = kb_magnitude(t->a) * KB_POSITION_PADDING +
                    kb_magnitude(kb_sub(high, low)) * KB_SIZE_PADDING;
        kb_vec3 pads = {pad, pad, pad};
        kb_set_aabb(items, i, kb_sub(low, pads), kb_add(high, pads));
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
