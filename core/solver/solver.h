// The solver's interface: the stages of a step, and the calls that wake bodies. It works on the
// stores and the index of idle bodies, and knows nothing of the world that owns them.
// world/step.c calls the stages in order.
//
// A step costs what its awake bodies cost. Nothing here looks for changes: whoever changes a body
// says so, through kb_wake_body or kb_note_edit.
#pragma once

#include "solver/state.h"

// What a step works on.
typedef struct kb_step {
    const kb_runtime *runtime;
    kb_solver *solver;
    kb_body_store *bodies;
    const uint32_t *generations; // of the bodies' ids
    kb_chain_store *chains;
    kb_idle_index *idle;
    float dt;
    kb_vec3 gravity;
    float bounce_threshold;
    bool sleeping;
    bool odd;              // in every second step
    bool refines_substeps; // an island may take more than the world
    kb_substep substep;
} kb_step;

// From the records that the stages have in the cache already.
static inline kb_form kb_step_form(const kb_step *step, uint32_t body) {
    const kb_collider_store *colliders = &step->solver->colliders;
    uint32_t shape = colliders->tag[body].shape;
    return (kb_form){colliders->collider[body].size, shape,
                     shape >= KB_SHAPE_HULL ? step->bodies->geometry[body] : NULL};
}

// solver.c. A kb_solver of all zeros is empty.

// Makes room for the bodies below `limit`, so that waking and editing them cannot fail.
kb_status kb_solver_reserve(const kb_runtime *runtime, kb_solver *solver, uint32_t limit);
// After a failure `to` can only be freed.
kb_status kb_solver_copy(const kb_runtime *runtime, kb_solver *to, const kb_solver *from);
void kb_solver_free(const kb_runtime *runtime, kb_solver *solver);
// Folds in every solved manifold, awake or asleep, and every joint.
uint64_t kb_solver_checksum(const kb_solver *solver, uint64_t checksum);

// Makes room in kb_solver.selected for every awake pair or body, or every chain.
static inline kb_status kb_reserve_selected(const kb_step *step) {
    kb_solver *solver = step->solver;
    const uint32_t items = kb_max_u32(solver->pairs.count, step->bodies->awake.count);
    return KB_RESET(step->runtime, solver->selected, kb_max_u32(items, step->chains->list.count));
}

// Call this before a step if `chains->changed` is set.
static inline void kb_note_chain_changes(kb_solver *solver, kb_chain_store *chains) {
    kb_raise(solver, KB_ISLANDS_STALE | KB_FREE_PLAN_STALE);
    chains->changed = false;
}

// awake_set.c

// For a body that has been added, killed or given another type; or that is not dynamic, and has
// been moved by hand, started or stopped. It wakes the body's island and whatever sleeps on the
// body or is jointed to it, and nothing else. `awake` says whether the body is to be in the awake
// set from now on.
void kb_note_edit(kb_solver *solver, kb_body_store *bodies, uint32_t body, bool awake);
// For kb_wake_body.
void kb_wake_idle_body(kb_solver *solver, kb_body_store *bodies, uint32_t body);

// For a living body that the user has pushed, or whose ropes have changed; or for a dynamic one
// that has been moved by hand. A dynamic body wakes with its island, and its time at rest starts
// again.
static inline void kb_wake_body(kb_solver *solver, kb_body_store *bodies, uint32_t body) {
    if (bodies->flags[body] & KB_FLAG_AWAKE)
        bodies->flags[body] |= KB_FLAG_DISTURBED;
    else
        kb_wake_idle_body(solver, bodies, body);
}

// The stages. If one before kb_step_islands fails, no body has moved, and the step can be taken
// again. A world with neither contacts nor joints needs only those in free_bodies.c and cleanup.c.

// colliders.c: notes how each awake or edited body starts the step, and fits its fat AABB.
kb_status kb_update_colliders(const kb_step *step);
// contact_pairs.c: finds the pairs again, if any fat AABB has changed.
kb_status kb_update_contact_pairs(const kb_step *step);
// contact_pairs.c: runs the narrow phase on them.
void kb_collide_pairs(const kb_step *step);
// islands.c: wakes the sleepers that have been touched, finds the islands, puts those that rest to
// sleep, and colours the constraints of the others.
kb_status kb_update_islands(const kb_step *step);
// free_bodies.c: divides the awake bodies that are in no island into jobs.
kb_status kb_plan_free_bodies(const kb_step *step);
// island_step.c and free_bodies.c: the substeps. Islands go first, since they read kinematic bodies
// as they are at the start of the step.
void kb_step_islands(const kb_step *step);
void kb_step_free_bodies(const kb_step *step);
// colliders.c: times the bodies' rest, and notes any that has left its fat AABB.
void kb_finish_colliders(const kb_step *step);
// awake_set.c: times the rest of the chains' nodes.
void kb_time_resting_chains(const kb_step *step);
// continuous.c: stops any body that has entered another. Even a failure completes the step,
// though a body that was just hit hard may then pass through one.
kb_status kb_prevent_tunnelling(const kb_step *step);
// cleanup.c: clears the step's forces and edits. An idle body whose tether has snapped stays
// edited.
void kb_finish_step(const kb_step *step);
// cleanup.c: keeps damped motion from decaying into denormals. It is needed only now and then.
void kb_flush_tiny_values(const kb_step *step);
