// What a loaded scene holds. For this folder only.
#pragma once

#include "scene/names.h"
#include "scene/scene.h"

typedef struct kb_body_mesh {
    uint32_t body;
    kb_mesh mesh; // points into the scene's `meshes`
} kb_body_mesh;

typedef struct kb_pair_query {
    uint32_t index; // in the scene's list of queries
    uint32_t layers;
    kb_pairs found;
    kb_array kept; // kb_pair: a copy, when a later search would overwrite the world's list
} kb_pair_query;

// An item's index in its list is also its index in the world.
struct kb_scene {
    char *path;
    kb_budget *budget;
    kb_world *world;
    kb_world *start; // NULL until kb_scene_keep_start
    kb_names names[KB_LIST_COUNT];
    kb_array body_ids;     // kb_body_id
    kb_array rope_ids;     // kb_rope_id
    kb_array queries;      // kb_query: the spheres and boxes, in order
    kb_array pair_queries; // kb_pair_query, in order
    kb_array meshes;       // kb_obj, one for each file however many bodies use it
    kb_array body_meshes;  // kb_body_mesh, by rising body
    uint32_t beam_count;
    uint32_t triangle_count;
    kb_paths paths;
    kb_overlaps overlaps;
};

// By kb_body_type.
extern const char *const kb_body_type_words[];

// Fails with "FILE: WHAT: CAUSE" unless `status` is KB_OK.
bool kb_scene_check(const kb_scene *scene, kb_status status, const char *what, kb_error *error);
