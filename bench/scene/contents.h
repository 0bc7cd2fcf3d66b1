// What a loaded scene holds. For this folder only.
#pragma once

#include "scene/mesh_file.h"
#include "scene/names.h"
#include "scene/scene.h"
#include "scene/script.h"

#include <kinebench/play.h>

typedef KB_ARRAY(kb_body_id) kb_body_id_array;

typedef struct kb_body_mesh {
    uint32_t body;
    kb_mesh mesh; // points into the scene's `meshes`
} kb_body_mesh;

typedef struct kb_owned_geometry {
    kb_geometry *geometry;
} kb_owned_geometry;

typedef struct kb_pair_query {
    uint32_t index; // in the scene's list of queries
    uint32_t layers;
    kb_pairs found;
    KB_ARRAY(kb_pair) kept; // a copy, when a later search would overwrite the world's list
} kb_pair_query;

// All that changes as a scene runs.
typedef struct kb_progress {
    kb_world *world;
    kb_play *play;
    kb_game *game; // NULL without a level
    kb_bot bot;
    size_t next_event;
} kb_progress;

struct kb_scene {
    char *path;
    kb_budget *budget;
    kb_runtime memory; // of every array of the scene and its draft; it counts against `budget`
    kb_scene_times times;
    kb_progress now;
    kb_progress start; // all zeros until kb_scene_keep_start
    kb_play_def play_def;
    kb_game_def game_def; // its rules also give the hammer's multipliers without a level
    kb_game_level *level;
    bool has_bot;
    uint32_t listed_bodies;
    kb_names names[KB_LIST_COUNT];
    kb_body_id_array body_ids;
    KB_ARRAY(kb_rope_id) rope_ids;
    KB_ARRAY(kb_beam_id) beam_ids;
    KB_ARRAY(kb_query) queries;           // the overlap queries, in order
    KB_ARRAY(kb_pair_query) pair_queries; // in order
    KB_ARRAY(kb_sweep) sweeps;            // in order
    KB_ARRAY(kb_sweep_hit) sweep_hits;    // for each sweep
    kb_u32_array sweep_indices;           // of each, in the scene's list of queries
    KB_ARRAY(kb_joint_def) joints;
    KB_ARRAY(kb_joint_id) joint_ids;
    kb_u32_array sensors;                   // the bodies that are, in ascending order
    KB_ARRAY(kb_owned_geometry) geometries; // each hull and compound once
    KB_ARRAY(kb_triangles) meshes;          // one for each file, however many bodies use it
    KB_ARRAY(kb_body_mesh) body_meshes;     // sorted by body
    kb_body_id_array players, grapplers, lasers;
    KB_ARRAY(kb_scene_event) events; // in the order of firing
    uint32_t beam_count, block_count;
    uint32_t triangle_count;
    kb_scene_warnings warnings;
    kb_paths paths;
    kb_overlaps overlaps;
    bool swept; // `sweep_hits` holds what kb_scene_observe found
};

// By kb_body_type and kb_joint_kind.
extern const char *const kb_body_type_words[], *const kb_joint_kind_words[];

// Fails with "FILE: WHAT: CAUSE" unless `status` is KB_OK.
bool kb_scene_check(const kb_scene *scene, kb_status status, const char *what, kb_error *error);

// Gives `progress` an empty world with these settings, its play and, with a level, its game.
kb_status kb_create_progress(const kb_scene *scene, const kb_world_def *def, kb_progress *progress);
