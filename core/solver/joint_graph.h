// The joints of the awake islands, as edges of the constraint graph.
#pragma once

#include "solver/constraint_graph.h"

// KB_NO_INDEX is the world.
static inline bool kb_is_dynamic_body(const kb_step *step, uint32_t body) {
    return body != KB_NO_INDEX && (step->bodies->flags[body] & KB_FLAG_DYNAMIC);
}

// An awake joint is listed once, by its owner: the first of its bodies that is dynamic. This gives
// the first end, from `end` on in a dynamic body's list, whose joint that body owns.
static inline uint32_t kb_owned_end(const kb_step *step, uint32_t end) {
    const kb_joint_store *joints = &step->solver->joints;
    while (end != KB_NO_INDEX && end % 2 == 1 &&
           (step->bodies->flags[kb_joint_partner(joints, end)] & KB_FLAG_DYNAMIC))
        end = kb_next_joint_end(joints, end);
    return end;
}

static inline uint32_t kb_first_owned_end(const kb_step *step, uint32_t body) {
    return kb_owned_end(step, kb_first_joint_end(&step->solver->joints, body));
}

static inline uint32_t kb_next_owned_end(const kb_step *step, uint32_t end) {
    return kb_owned_end(step, kb_next_joint_end(&step->solver->joints, end));
}

// Colours a batch's joints, and sets its joint_colour_starts.
void kb_colour_joints(const kb_step *step, kb_island_batch *batch);
// Lists them in the batch's blocks.
void kb_fill_joint_blocks(const kb_island_batch *batch, kb_slot_cursor *cursor);
