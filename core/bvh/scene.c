#include "bvh/scene.h"

#include "geometry/solid_list.h"

#define TRIANGLES_PER_JOB 512U

// Of the rays that cross a triangle's AABB, about this fraction hits the triangle.
static const float triangle_hit_fraction = 0.2F;

static kb_status reserve_solids(kb_solid_bvh *built, const kb_runtime *runtime, size_t count) {
    return KB_RESET(runtime, built->solids, kb_round_up(count, KB_MAX_LANES));
}

static kb_status build_solids(kb_solid_bvh *built, const kb_runtime *runtime,
                              kb_build_scratch *scratch, kb_aabb_source source) {
    KB_TRY(kb_build_bvh(&built->bvh, runtime, scratch, source));
    built->cross_section = (float)built->bvh.cross_section;
    return KB_OK;
}

kb_status kb_build_solids(kb_solid_bvh *built, const kb_runtime *runtime, kb_build_scratch *scratch,
                          const kb_shapes *shapes, kb_general_shapes general) {
    built->bvh.item_count = 0;
    KB_TRY(kb_check_shapes(shapes));
    KB_TRY(reserve_solids(built, runtime, shapes->count));
    built->range = KB_SOLIDS_BY_BODY;
    built->body_limit = shapes->count;
    kb_bounds_input input = {*shapes, KB_ALL_LAYERS, built->solids.at, general};
    return build_solids(
        built, runtime, scratch,
        (kb_aabb_source){shapes->count, kb_bounds_kernels_for(runtime->isa)->fill, &input});
}

kb_status kb_build_listed_solids(kb_solid_bvh *built, const kb_runtime *runtime,
                                 kb_build_scratch *scratch, const kb_shapes *shapes,
                                 kb_general_shapes general, const kb_u32_array *bodies) {
    built->bvh.item_count = 0;
    if (bodies->count == 0)
        return KB_OK;
    KB_TRY(reserve_solids(built, runtime, bodies->count));
    built->range = KB_LISTED_SOLIDS;
    built->body_limit = bodies->at[bodies->count - 1] + 1;
    kb_solid_list list = {runtime->isa,     *shapes,          bodies->at,
                          built->solids.at, .by_body = false, general};
    return build_solids(built, runtime, scratch,
                        (kb_aabb_source){(uint32_t)bodies->count, kb_fill_solid_list, &list});
}

static kb_status check_placement(const kb_placed_mesh *placed) {
    const kb_mesh *mesh = &placed->mesh;
    if ((mesh->triangle_count > 0 && (!mesh->vertices || !mesh->indices)) ||
        !kb_is_rotation(placed->rotation) || placed->layer > KB_SOLID_LAYER)
        return KB_INVALID_ARGUMENT;
    return placed->body < KB_MAX_ITEMS ? kb_check_point(placed->position) : KB_OVER_LIMIT;
}

typedef struct placing {
    const kb_placed_mesh *placed;
    kb_transform transform;
    kb_triangle *triangles;
    uint32_t first;
} placing;

static void place_triangles(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const placing *p = context;
    const kb_placed_mesh *placed = p->placed;
    kb_triangle *triangles = p->triangles + p->first;
    for (uint32_t i = begin; i < end; i++) {
        triangles[i] =
            kb_make_triangle(&placed->mesh, &p->transform, i, placed->body, placed->layer);
        triangles[i].number += p->first;
    }
}

static kb_status append_triangles(kb_triangle_bvh *built, const kb_runtime *runtime,
                                  const kb_placed_mesh *placed) {
    KB_TRY(kb_check_corners(&placed->mesh));
    kb_transform transform = {placed->position, kb_quat_axes(kb_quat_normalize(placed->rotation))};
    const uint32_t first = (uint32_t)built->triangles.count, count = placed->mesh.triangle_count;
    kb_run(runtime, count, TRIANGLES_PER_JOB, place_triangles,
           &(placing){placed, transform, built->triangles.at, first});
    built->triangles.count += count;
    KB_PUSH(built->mesh_starts) = first;
    return KB_OK;
}

static bool fill_triangles(const void *context, const kb_aabb_columns *items, uint32_t begin,
                           uint32_t end) {
    const kb_triangle *triangles = context;
    for (uint32_t i = begin; i < end; i++) {
        kb_aabb aabb = kb_triangle_aabb(triangles[i].a, triangles[i].b, triangles[i].c);
        if (triangles[i].has_area)
            kb_set_aabb(items, i, kb_aabb_low(&aabb), kb_aabb_high(&aabb));
        else
            kb_leave_aabb_out(items, i);
    }
    return true;
}

static kb_status build_triangles(kb_triangle_bvh *built, const kb_runtime *runtime,
                                 kb_build_scratch *scratch, const kb_placed_mesh *meshes,
                                 uint32_t count) {
    built->bvh.item_count = built->body_limit = 0;
    if (count > 0 && !meshes)
        return KB_INVALID_ARGUMENT;
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        KB_TRY(check_placement(&meshes[i]));
        total += meshes[i].mesh.triangle_count;
        built->body_limit = kb_max_u32(built->body_limit, meshes[i].body + 1);
    }
    if (total > KB_MAX_ITEMS)
        return KB_OVER_LIMIT;
    KB_TRY(KB_RESET(runtime, built->triangles, total));
    KB_TRY(KB_RESET(runtime, built->mesh_starts, count));
    for (uint32_t i = 0; i < count; i++)
        KB_TRY(append_triangles(built, runtime, &meshes[i]));
    KB_TRY(kb_build_sah_bvh(&built->sah_bvh, runtime, &built->sah_scratch, built->triangles.at,
                            (uint32_t)total));
    KB_TRY(kb_build_bvh(&built->bvh, runtime, scratch,
                        (kb_aabb_source){(uint32_t)total, fill_triangles, built->triangles.at}));
    kb_measure_gain(&built->sah_bvh, &built->bvh);
    built->cross_section = (float)built->bvh.cross_section;
    return KB_OK;
}

kb_status kb_build_triangles(kb_triangle_bvh *built, const kb_runtime *runtime,
                             kb_build_scratch *scratch, const kb_placed_mesh *meshes,
                             uint32_t count) {
    KB_RETURN_IN_IEEE_MODE(build_triangles(built, runtime, scratch, meshes, count));
}

void kb_free_solid_bvh(kb_solid_bvh *built, const kb_runtime *runtime) {
    kb_free_bvh(&built->bvh, runtime);
    KB_FREE_ARRAY(runtime, built->solids);
}

void kb_free_triangle_bvh(kb_triangle_bvh *built, const kb_runtime *runtime) {
    kb_free_bvh(&built->bvh, runtime);
    KB_FREE_ARRAY(runtime, built->triangles);
    KB_FREE_ARRAY(runtime, built->mesh_starts);
    KB_FREE_ARRAY(runtime, built->sah_bvh.floats);
    kb_free_sah_scratch(&built->sah_scratch, runtime);
}

static void add_part(kb_scene *scene, kb_scene_part part, uint32_t body_limit,
                     float cross_section) {
    KB_ASSERT(scene->part_count < sizeof scene->parts / sizeof *scene->parts);
    scene->parts[scene->part_count++] = part;
    scene->body_limit = kb_max_u32(scene->body_limit, body_limit);
    scene->cross_section += cross_section;
}

void kb_scene_add_solids(kb_scene *scene, const kb_solid_bvh *solids) {
    if (solids->bvh.item_count == 0)
        return;
    scene->solids[solids->range] = solids->solids.at;
    add_part(scene, (kb_scene_part){&solids->bvh, solids->range, NULL}, solids->body_limit,
             solids->cross_section);
}

void kb_scene_add_triangles(kb_scene *scene, const kb_triangle_bvh *triangles) {
    if (triangles->bvh.item_count == 0)
        return;
    scene->triangles = triangles->triangles.at;
    scene->triangle_bvh = &triangles->sah_bvh;
    scene->mesh_starts = &triangles->mesh_starts;
    add_part(scene, (kb_scene_part){&triangles->bvh, KB_TRIANGLE_IDS, NULL}, triangles->body_limit,
             triangles->cross_section * triangle_hit_fraction);
}

void kb_scene_add_idle_bodies(kb_scene *scene, const kb_idle_index *index, uint32_t layers,
                              const kb_bitset *hidden) {
    for (kb_idle_kind kind = 0; kind < KB_IDLE_KINDS; kind++) {
        const kb_idle_set *set = &index->sets[kind];
        KB_ASSERT(!set->needs_build);
        if (set->members.count == 0 || !(set->layers & layers))
            continue;
        if (kind == KB_IDLE_MESH) {
            scene->mesh_bvh = &set->dynamic.bvh;
            scene->meshes = &index->meshes;
            scene->body_limit = kb_max_u32(scene->body_limit, index->body_limit);
            scene->cross_section += (float)index->meshes.cross_section * triangle_hit_fraction;
        } else {
            scene->solids[KB_SOLIDS_BY_BODY] = index->solids.at;
            add_part(scene, (kb_scene_part){&set->dynamic.bvh, KB_SOLIDS_BY_BODY, hidden},
                     index->body_limit, (float)set->dynamic.cross_section);
        }
    }
}

kb_aabb kb_scene_aabb(const kb_scene *scene) {
    const kb_bvh *meshes = scene->mesh_bvh;
    kb_aabb all = meshes ? *kb_node_aabb(meshes, meshes->root) : kb_empty_aabb();
    for (uint32_t i = 0; i < scene->part_count; i++)
        all = kb_aabb_union(&all, kb_node_aabb(scene->parts[i].bvh, scene->parts[i].bvh->root));
    return all;
}
