// What queries and rays search: a few BVHs of solids or triangles, and a top-level BVH of meshes.
//
//                   a kb_index             a world
//     parts         solids, triangles      awake solids, static solids, sleeping solids
//     meshes        none                   its meshes
//
// Each primitive of a scene has an id. A ray uses it to skip the surface that it starts from.
#pragma once

#include "bvh/idle_index.h"

// A range of ids. The top 8 bits of an id say which, and the triangles take all that are left.
typedef enum kb_id_range {
    KB_SOLIDS_BY_BODY, // a record's index is its body's, and so is its id
    KB_LISTED_SOLIDS,  // the records are packed, and each names its body: see solid_list.h
    // The same two ranges again, for a hit on a part of a compound. No record has such an id, so
    // the ray that leaves the hit still meets the other parts.
    KB_PARTS_BY_BODY,
    KB_LISTED_PARTS,
    KB_TRIANGLE_IDS,
    KB_ID_RANGES
} kb_id_range;

static inline uint32_t kb_first_id(kb_id_range range) {
    return range * KB_MAX_ITEMS;
}

// A BVH whose item i is record i of its range.
typedef struct kb_scene_part {
    const kb_bvh *bvh;
    kb_id_range range;
    const kb_bitset *hidden; // items that a search must leave out, or NULL
} kb_scene_part;

// A view, which owns nothing. All zeros is empty. No BVH in it is empty.
typedef struct kb_scene {
    kb_scene_part parts[3];
    uint32_t part_count;
    const kb_solid *solids[KB_TRIANGLE_IDS]; // by range
    // By body: a hull's or a compound's, and NULL for any other solid. NULL if there are none.
    const kb_geometry *const *geometry;
    const kb_triangle *triangles;
    const kb_sah_bvh *triangle_bvh;  // of those triangles, for single rays
    const kb_u32_array *mesh_starts; // the first of them in each mesh
    const kb_bvh *mesh_bvh;          // NULL without meshes
    const kb_mesh_store *meshes;
    uint32_t body_limit; // above every body's index
    float cross_section; // an estimate for the primitives themselves: see kb_bvh
} kb_scene;

static inline const kb_solid *kb_solid_with_id(const kb_scene *scene, uint32_t id) {
    return &scene->solids[id / KB_MAX_ITEMS % KB_PARTS_BY_BODY][id % KB_MAX_ITEMS];
}

// The form of the solid of a body. Its principal frame is the record's centre and axes. `geometry`
// is the scene's.
static inline kb_form kb_solid_form(const kb_geometry *const *geometry, const kb_solid *solid,
                                    uint32_t body) {
    const kb_vec3 size = kb_solid_half(solid);
    if (!(solid->tag & KB_SOLID_GENERAL))
        return (kb_form){size, solid->tag & KB_SOLID_SPHERE ? KB_SHAPE_SPHERE : KB_SHAPE_BOX, NULL};
    const kb_geometry *own = geometry ? geometry[body] : NULL;
    return (kb_form){size, own ? own->info.shape : KB_SHAPE_CAPSULE, own};
}

// Takes a triangle's number in the scene, and its body.
static inline uint32_t kb_index_in_mesh(const kb_scene *scene, uint32_t body, uint32_t number) {
    if (scene->meshes)
        return number - kb_mesh_of(scene->meshes, body)->first_triangle;
    const uint32_t *start = scene->mesh_starts->at; // a binary search: meshes may share a body
    for (size_t count = scene->mesh_starts->count; count > 1; count -= count / 2)
        start += start[count / 2] <= number ? count / 2 : 0;
    return number - *start;
}

// Empty for an empty scene.
kb_aabb kb_scene_aabb(const kb_scene *scene);

// Primitives and their BVH, built in one go. All zeros is empty, and so is one whose build failed.
typedef struct kb_solid_bvh {
    kb_bvh bvh;
    KB_ARRAY(kb_solid) solids;
    kb_id_range range;
    uint32_t body_limit;
    float cross_section;
} kb_solid_bvh;

typedef struct kb_triangle_bvh {
    kb_bvh bvh;
    KB_ARRAY(kb_triangle) triangles; // of all its meshes, numbered in one sequence
    kb_u32_array mesh_starts;        // the number of each mesh's first triangle
    kb_sah_bvh sah_bvh;
    kb_sah_scratch sah_scratch;
    uint32_t body_limit;
    float cross_section;
} kb_triangle_bvh;

kb_status kb_build_solids(kb_solid_bvh *built, const kb_runtime *runtime, kb_build_scratch *scratch,
                          const kb_shapes *shapes, kb_general_shapes general);
// Of the listed shapes only. The list ascends.
kb_status kb_build_listed_solids(kb_solid_bvh *built, const kb_runtime *runtime,
                                 kb_build_scratch *scratch, const kb_shapes *shapes,
                                 kb_general_shapes general, const kb_u32_array *bodies);
kb_status kb_build_triangles(kb_triangle_bvh *built, const kb_runtime *runtime,
                             kb_build_scratch *scratch, const kb_placed_mesh *meshes,
                             uint32_t count);
void kb_free_solid_bvh(kb_solid_bvh *built, const kb_runtime *runtime);
void kb_free_triangle_bvh(kb_triangle_bvh *built, const kb_runtime *runtime);

void kb_scene_add_solids(kb_scene *scene, const kb_solid_bvh *solids);
void kb_scene_add_triangles(kb_scene *scene, const kb_triangle_bvh *triangles);
// Adds those of the index's BVHs that have a body on `layers`. `hidden`, which may be NULL, holds
// the solids that the scene has elsewhere.
void kb_scene_add_idle_bodies(kb_scene *scene, const kb_idle_index *index, uint32_t layers,
                              const kb_bitset *hidden);
