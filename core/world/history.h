// The ring of past poses, and the stamps that say when a layer last changed.
//
// Every snapshot has a pose for every present body: a new body's first pose is written into all of
// them. A snapshot also has the set of bodies that may have moved since it was taken. Any other
// body's pose in it is the present one. So to record a step, only that set is copied into the
// oldest snapshot, and the cost follows the number of bodies that move.
//
// Shapes and layers have no history, so a dead body is gone from the past as well. Static
// meshes are searched at their present poses, and kinematic ones go through past_meshes.h.
#pragma once

#include "base/bitset.h"
#include "stores/columns.h"
#include <kinebench/world.h>

#define KB_LAYER_COUNT 32U

typedef struct kb_snapshot {
    kb_table table;
    float *position[3], *rotation[4];
    uint64_t stamps[KB_LAYER_COUNT];
    kb_bitset moved;
} kb_snapshot;

typedef struct kb_history {
    kb_snapshot *snapshots;
    uint32_t length; // of the ring
    uint32_t filled;
    uint32_t newest;
    // The awake set of the last step and its members on each layer. So a step reads the layers
    // only of the bodies that have joined or left it.
    kb_bitset last_awake;
    uint32_t awake_on_layer[KB_LAYER_COUNT];
} kb_history;

// The bodies at one time. Where two of these have the same stamp for a layer, that layer has the
// same living bodies in the same poses. The stamp of a layer that never had a body is 0.
typedef struct kb_past {
    kb_shapes shapes;
    const uint64_t *stamps; // KB_LAYER_COUNT of them
    const kb_bitset *moved; // holds every body whose present pose differs
    uint32_t steps_ago;     // as asked for, or the oldest there is
} kb_past;

// 0 steps ago is the present, and 1 is the start of the last step.
kb_past kb_world_past(const kb_world *world, uint32_t steps_ago);

// `layers` has a bit for each layer on which a body has been moved by hand.
void kb_stamp_moved(kb_world *world, uint32_t layers);
// The same for bodies that were added or killed, which changes the past too.
void kb_stamp_membership(kb_world *world, uint32_t layers);

// Empties the ring, for a world whose bodies are all being replaced.
void kb_history_clear(kb_history *history);
// Empties the ring, and gives it this many snapshots.
kb_status kb_history_reset(const kb_runtime *runtime, kb_history *history, uint32_t length);
kb_status kb_history_reserve(const kb_runtime *runtime, kb_history *history, uint32_t bodies);
kb_status kb_history_copy(const kb_runtime *runtime, kb_history *to, const kb_history *from,
                          uint32_t bodies);
void kb_history_free(const kb_runtime *runtime, kb_history *history);

void kb_history_add_body(kb_history *history, uint32_t body, kb_vec3 position, kb_quat rotation);
// For a body that is moved by hand.
void kb_history_move_body(kb_history *history, uint32_t body);
// Starts a step: makes the present poses the newest snapshot, and counts the awake bodies as moved.
// The step must move no other body.
void kb_history_record(kb_world *world);
