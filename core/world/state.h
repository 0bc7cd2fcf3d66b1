// Everything that a world holds, and the calls that its files make on each other.
#pragma once

#include "bvh/idle_index.h"
#include "query/sensors.h"
#include "solver/solver.h"
#include "stores/beam_store.h"
#include "stores/body_store.h"
#include "world/history.h"
#include "world/pairs.h"
#include "world/search.h"
#include <kinebench/frame.h>
#include <kinebench/ropes.h>

// A rope has two ends, numbered 2 * rope for the body's and 2 * rope + 1 for the anchor body's.
// Each body keeps a doubly linked list of the ends on it.
typedef struct kb_rope {
    kb_rope_def def;
    uint32_t next_end[2], previous_end[2];
    uint32_t chain;                // its index in the chain store, or KB_NO_INDEX for a tether
    kb_vec3 last_anchor, last_end; // where it came off
    uint16_t node_substeps;        // that its nodes need
    bool attached;
} kb_rope;

// The scratch memory of kb_world_cast_stored.
typedef struct kb_stored_cast {
    KB_ARRAY(kb_beam) beams; // those that fire, in the world's frame
    KB_ARRAY(bool) fired;    // by the index of a beam's id
    kb_u32_array first_path;
    KB_ARRAY(kb_path) paths;
} kb_stored_cast;

// The substeps that a world's masses ask for.
typedef struct kb_demand {
    uint32_t highest;
    uint32_t masses[KB_MAX_SUBSTEPS + 1]; // how many ask for each count
} kb_demand;

// The plain numbers of a world, which one assignment copies.
typedef struct kb_tallies {
    uint64_t steps;
    uint64_t clock;                  // the last stamp given out
    uint64_t stamps[KB_LAYER_COUNT]; // see kb_past
    uint32_t rope_segments;
    uint32_t escaped;
    kb_demand needed, turning; // see stability.c
} kb_tallies;

struct kb_world {
    kb_runtime runtime; // resolved
    kb_world_def def;   // its runtime is the one above
    kb_observer observer;
    kb_tallies tallies;

    kb_slots body_slots; // its `count` is the length of the body columns
    kb_body_store bodies;
    kb_idle_index idle_index;
    kb_history history;

    kb_slots rope_slots;
    KB_ARRAY(kb_rope) ropes; // as many as its slots have handed out
    kb_chain_store chains;

    kb_slots emitter_slots;
    kb_beam_store beams;
    kb_stored_cast stored_cast;

    kb_search search;
    kb_pair_cache pairs;
    kb_solver solver;
    kb_sensors sensors;
};

static inline bool kb_has_body(const kb_world *world, kb_body_id id) {
    return kb_slots_hold(&world->body_slots, id.index, id.generation);
}

static inline bool kb_is_no_body(kb_body_id id) {
    return id.index == 0 && id.generation == 0;
}

static inline bool kb_is_alive(const kb_world *world, uint32_t body) {
    return world->bodies.shape[body] != KB_SHAPE_NONE;
}

static inline uint32_t kb_rope_end_count(const kb_rope_def *def) {
    return kb_is_no_body(def->anchor_body) ? 1 : 2;
}

static inline uint32_t kb_rope_end_body(const kb_rope_def *def, uint32_t end) {
    return end == 0 ? def->body.index : def->anchor_body.index;
}

static inline bool kb_can_attach(const kb_world *world, const kb_rope_def *def) {
    return kb_is_alive(world, def->body.index) &&
           (kb_is_no_body(def->anchor_body) || kb_is_alive(world, def->anchor_body.index));
}

// Runs `statement`, which must not return, between the observer's two calls.
#define KB_IN_PHASE(world, phase, worker, statement)                                               \
    do {                                                                                           \
        const kb_observer *kb_watcher = &(world)->observer;                                        \
        if (kb_watcher->begin)                                                                     \
            kb_watcher->begin(kb_watcher->self, phase, worker);                                    \
        statement;                                                                                 \
        if (kb_watcher->end)                                                                       \
            kb_watcher->end(kb_watcher->self, phase, worker);                                      \
    } while (0)

// step.c
// max_speed, or less where that would overflow.
float kb_speed_cap(const kb_world *world);
// `worker` is what the observer is told.
kb_status kb_step_on(kb_world *world, uint32_t worker);

// emitters.c
// The layers that stored beams look at in the present poses.
uint32_t kb_present_beam_layers(const kb_world *world);
void kb_free_stored_cast(kb_stored_cast *scratch, const kb_runtime *runtime);

// bodies.c
kb_status kb_check_body_ids(const kb_world *world, const kb_body_id *ids, uint32_t count);
kb_status kb_check_body_pose(const kb_geometry *geometry, kb_pose pose);
// Checks that the AABB of a mesh is within KB_MAX_COORDINATE.
kb_status kb_check_mesh_aabb(kb_aabb aabb);
// Whether a living body belongs in the awake set, if it is not asleep.
bool kb_is_moving(const kb_world *world, uint32_t body);
// For a body that has been added, killed or given another type: derives its inverse mass, inertia
// and flags, and tells the solver.
void kb_refresh_body(kb_world *world, uint32_t body);
// Returns the bit of its layer, for kb_stamp_membership; 0 if it was dead already.
uint32_t kb_kill_body(kb_world *world, uint32_t body);

// attachment.c
// The rope's two ends. The anchor's velocity is within the speed cap.
kb_point kb_rope_anchor(const kb_world *world, const kb_rope_def *def);
kb_point kb_rope_end(const kb_world *world, const kb_rope_def *def);
// For an attached rope that has changed: wakes it and its bodies.
void kb_wake_rope(kb_world *world, const kb_rope *rope);
// For a body that is not dynamic, and has been moved by hand, started or stopped.
void kb_wake_ropes_of(kb_world *world, uint32_t body);
// Makes the room that kb_attach_rope needs for these ropes.
kb_status kb_reserve_for_ropes(kb_world *world, const kb_rope_def *defs, uint32_t count);
void kb_attach_rope(kb_world *world, uint32_t index);
void kb_detach_rope(kb_world *world, uint32_t index);
void kb_detach_ropes_of(kb_world *world, uint32_t body);
// Makes the room that kb_reanchor_ropes needs if these bodies stop being static.
kb_status kb_reserve_for_unfixing(kb_world *world, const kb_body_id *ids, uint32_t count);
// Follows a change of type or a move by hand, for the ropes that are anchored on the body. It wakes
// all the ropes on it.
void kb_reanchor_ropes(kb_world *world, uint32_t body);
void kb_pack_chains(kb_world *world);

// joints.c
void kb_detach_joints_of(kb_world *world, uint32_t body);

// stability.c
uint32_t kb_substeps_allowed(const kb_world *world);
uint32_t kb_substeps_to_take(const kb_world *world);
// What the body's present springs would need if it were dynamic.
uint32_t kb_substeps_for_body(const kb_world *world, uint32_t body);
// With checked ropes added. `worst` may be NULL.
uint32_t kb_substeps_with_ropes(kb_world *world, const kb_rope_def *defs, uint32_t count,
                                uint32_t *worst);
// Counts an attached rope's springs in or out.
void kb_load_rope(kb_world *world, kb_rope *rope, bool adding);
void kb_refresh_demand(kb_world *world, uint32_t body);
