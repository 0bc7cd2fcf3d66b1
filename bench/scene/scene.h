// A scene file, loaded into a world and ready to step. docs/scenes.md describes the format.
//
//     load; keep_start; then any number of times: restart, frames, checksum; then destroy
//
// A frame is each phase once, in order. Errors name the scene's file.
#pragma once

#include "common/memory.h"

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
    KB_LIST_COUNT,
} kb_scene_list;

typedef enum kb_scene_phase {
    KB_SCENE_SUBSTEPS, // the only one that changes the world
    KB_SCENE_BEAMS,
    KB_SCENE_QUERIES,
    KB_SCENE_PAIRS,
    KB_SCENE_PHASE_COUNT,
} kb_scene_phase;

typedef struct kb_scene_counts {
    uint64_t steps; // taken so far
    float dt;
    uint32_t substeps;
    uint32_t bodies, triangles, ropes, rope_segments, beams;
    uint32_t queries, pair_queries; // `queries` counts the spheres and boxes
    uint32_t escaped;               // bodies that died by flying past KB_MAX_COORDINATE
    // What the latest phases found.
    uint64_t paths, beam_segments, overlaps, pairs;
} kb_scene_counts;

// The scene takes its memory from `budget`, in place of the runtime's allocator. The budget and the
// runtime's scheduler must outlive it. One thread at a time may load scenes.
bool kb_scene_load(const char *path, const kb_runtime *runtime, kb_budget *budget, kb_scene **scene,
                   kb_error *error);

// The same for text in memory. `path` names it in errors, and mesh files are relative to it.
bool kb_scene_parse(const char *path, const char *text, size_t size, const kb_runtime *runtime,
                    kb_budget *budget, kb_scene **scene, kb_error *error);

void kb_scene_destroy(kb_scene *scene);

// Keeps a copy of the present state, which kb_scene_restart goes back to.
bool kb_scene_keep_start(kb_scene *scene, kb_error *error);
bool kb_scene_restart(kb_scene *scene, kb_error *error);

// "substeps", "beams", "queries" or "pairs".
const char *kb_scene_phase_name(kb_scene_phase phase);

// False when the scene gives that phase nothing to do.
bool kb_scene_has_phase(const kb_scene *scene, kb_scene_phase phase);
bool kb_scene_run_phase(kb_scene *scene, kb_scene_phase phase, kb_error *error);

// Runs the phases after KB_SCENE_SUBSTEPS, so that their results are those of the present state.
bool kb_scene_observe(kb_scene *scene, kb_error *error);

// Takes one step of the world and of its rules. Beams and queries wait for kb_scene_observe.
bool kb_scene_step(kb_scene *scene, kb_error *error);

// What a recorder reads; it holds until the scene next runs. An item's index in its list is its
// index in the world, or in the play, where whatever the rules add comes after the scene's own.
typedef struct kb_scene_view {
    const char *path;
    kb_world *world;
    struct kb_play *play;
    struct kb_game *game;     // NULL unless the scene plays a level
    const kb_body_id *bodies; // kb_scene_count says how many
    const kb_rope_id *ropes;
    kb_paths paths; // of the scene's beams, as kb_scene_observe last cast them
} kb_scene_view;

kb_scene_view kb_view_scene(const kb_scene *scene);

// NULL for an item without a name, and for one past the list's end.
const char *kb_scene_name(const kb_scene *scene, kb_scene_list list, uint32_t index);

// Local to the body's pose. It has no triangles unless the body is a mesh.
kb_mesh kb_scene_mesh(const kb_scene *scene, uint32_t body);

// Of the bodies and ropes, and of what the latest beams and queries found.
uint64_t kb_scene_checksum(const kb_scene *scene);
kb_scene_counts kb_scene_count(const kb_scene *scene);

// Writes the state file. Call it after a whole frame or kb_scene_observe, and check the stream.
bool kb_scene_write_state(const kb_scene *scene, FILE *stream, kb_error *error);
