// A scene file, loaded into a world and ready to step. docs/scenes.md describes the format.
//
//     load; keep_start; then any number of times: restart, frames, checksum; then destroy
//
// A frame is kb_scene_step, then kb_scene_observe. Errors name the scene's file.
#pragma once

#include "common/memory.h"
#include "scene/warnings.h"

#include <kinebench/demolition.h>
#include <kinebench/kinebench.h>
#include <stdio.h>

typedef struct kb_scene kb_scene;

typedef enum kb_scene_list {
    KB_BODIES,
    KB_ROPES,
    KB_BEAMS,
    KB_QUERIES,
    KB_JUMPERS,
    KB_PLAYERS,
    KB_GRAPPLERS,
    KB_LASERS,
    KB_JOINTS,
    KB_LIST_COUNT,
} kb_scene_list;

typedef struct kb_scene_counts {
    uint64_t steps; // taken so far
    float dt;
    uint32_t substeps;
    uint32_t bodies, triangles, ropes, rope_segments, beams;
    uint32_t listed_bodies; // the first of `bodies`; generators and the level made the rest
    uint32_t queries, pair_queries, sweeps; // `queries` counts the overlap queries
    uint32_t joints, sensors;
    uint32_t geometries; // different hulls and compounds
    uint32_t blocks, jumpers, players, grapplers, lasers;
    uint32_t escaped; // bodies that died by flying past KB_MAX_COORDINATE
    // What kb_scene_observe last found.
    uint64_t paths, beam_segments, overlaps, pairs, sweep_hits;
} kb_scene_counts;

// What it took to get a scene ready for its first step, by the wall clock.
typedef struct kb_scene_times {
    double load_seconds;  // parsing its text, and reading and parsing its mesh and level files
    double build_seconds; // making its world, with the BVHs of its meshes and static bodies
} kb_scene_times;

// The scene takes its memory from `budget`, in place of the runtime's allocator. The budget and the
// runtime's scheduler must outlive it. One thread at a time may load scenes.
bool kb_scene_load(const char *path, const kb_runtime *runtime, kb_budget *budget, kb_scene **scene,
                   kb_error *error);

// The same for text in memory. `path` names it in errors, and mesh files are relative to it.
bool kb_scene_parse(const char *path, const char *text, size_t size, const kb_runtime *runtime,
                    kb_budget *budget, kb_scene **scene, kb_error *error);

void kb_scene_destroy(kb_scene *scene);

// Which of a scene's keys were ignored, and which sizes and masses are outside the useful range.
const kb_scene_warnings *kb_warnings_of_scene(const kb_scene *scene);

// Keeps a copy of the present state, which kb_scene_restart goes back to.
bool kb_scene_keep_start(kb_scene *scene, kb_error *error);
bool kb_scene_restart(kb_scene *scene, kb_error *error);

// Fires the events that are due, and takes one step of the world and its rules.
bool kb_scene_step(kb_scene *scene, kb_error *error);

// Works out the beams, queries and sweeps on the present state. It changes nothing, and deals no
// damage.
bool kb_scene_observe(kb_scene *scene, kb_error *error);

// What a recorder reads; it holds until the scene next runs. The index of a body, rope, beam or
// jumper in its list is its index in the world or the play. A level's bodies end the list of
// bodies, and what the rules add while running, such as debris and hooks' ropes, comes after the
// lists.
typedef struct kb_scene_view {
    const char *path;
    kb_world *world;
    kb_play *play;
    kb_game *game;            // NULL unless the scene plays a level
    const kb_body_id *bodies; // kb_scene_count says how many
    const kb_rope_id *ropes;
    const kb_body_id *players, *grapplers, *lasers; // the body of each
    const kb_beam_id *beams;
    kb_paths paths; // of the scene's beams, as kb_scene_observe last cast them
    const kb_query *queries;
    const kb_joint_id *joints;
    const kb_joint_def *joint_defs;
    const uint32_t *sensors; // the index of each body that is one, in ascending order
    const kb_sweep *sweeps;
    const kb_sweep_hit *sweep_hits; // as kb_scene_observe last found them
} kb_scene_view;

kb_scene_view kb_view_scene(const kb_scene *scene);

// NULL for an item without a name, and for one past the list's end.
const char *kb_scene_name(const kb_scene *scene, kb_scene_list list, uint32_t index);

// Local to the body's pose. It has no triangles unless the body is a mesh.
kb_mesh kb_scene_mesh(const kb_scene *scene, uint32_t body);

// Of the bodies, ropes and rules, and of what the latest beams and queries found.
uint64_t kb_scene_checksum(const kb_scene *scene);
// The same of the beams and queries alone, so it reads no body.
uint64_t kb_scene_search_checksum(const kb_scene *scene);

kb_scene_counts kb_scene_count(const kb_scene *scene);
kb_scene_times kb_scene_set_up_times(const kb_scene *scene);

// Writes the state file. Call it after kb_scene_observe, and check the stream.
bool kb_scene_write_state(const kb_scene *scene, FILE *stream, kb_error *error);
