// Greedy edge colouring, as for the pairs in constraint_graph.c. A block holds only pairs, only
// turning joints or only sliding ones, so each of the three has colours of its own. Shared colours
// would leave most blocks part empty.
#include "solver/joint_graph.h"

#include "solver/joint_solver.h"

#include <string.h>

// `b` is NULL for a body that is not dynamic.
static uint32_t choose_colour(kb_island_node *a, kb_island_node *b, bool sliding) {
    const uint32_t first = sliding ? KB_JOINT_COLOURS : 0, overflow = 1U << (KB_JOINT_COLOURS - 1);
    uint32_t taken = (a->joint_colours | (b ? b->joint_colours : 0)) >> first;
    uint32_t colour = first + (uint32_t)__builtin_ctz(~taken | overflow);
    a->joint_colours |= 1U << colour;
    if (b)
        b->joint_colours |= 1U << colour;
    return colour;
}

void kb_colour_joints(const kb_step *step, kb_island_batch *batch) {
    const kb_joint_store *joints = &step->solver->joints;
    const kb_island_plan *plan = &step->solver->islands;
    kb_island_node *nodes = plan->nodes.at;
    uint32_t counts[2 * KB_JOINT_COLOURS] = {0};
    for (uint32_t slot = 1; slot <= batch->bodies; slot++) {
        uint32_t body = plan->slots.at[batch->first_slot + slot];
        for (uint32_t end = kb_first_owned_end(step, body); end != KB_NO_INDEX;
             end = kb_next_owned_end(step, end)) {
            kb_joint_record *record = &joints->record[end / 2];
            uint32_t partner = kb_joint_partner(joints, end);
            record->colour = (uint8_t)choose_colour(
                &nodes[body], kb_is_dynamic_body(step, partner) ? &nodes[partner] : NULL,
                kb_is_sliding_joint(record));
            counts[record->colour]++;
        }
    }
    for (uint32_t colour = 0; colour < 2 * KB_JOINT_COLOURS; colour++)
        batch->joint_colour_starts[colour + 1] =
            batch->joint_colour_starts[colour] + (counts[colour] + KB_BLOCK - 1) / KB_BLOCK;
}

void kb_fill_joint_blocks(const kb_island_batch *batch, kb_slot_cursor *cursor) {
    const kb_step *step = cursor->step;
    kb_block_plan *blocks = step->solver->islands.joint_blocks.at + batch->first_joint_block;
    memset(blocks, 0, batch->joint_colour_starts[KB_COLOURS + 1] * sizeof *blocks);
    uint32_t filled[2 * KB_JOINT_COLOURS] = {0};
    for (uint32_t slot = 1; slot <= batch->bodies; slot++) {
        for (uint32_t end = kb_first_owned_end(step, cursor->slots[slot]); end != KB_NO_INDEX;
             end = kb_next_owned_end(step, end)) {
            const kb_joint_record *record = &step->solver->joints.record[end / 2];
            kb_block_plan *block = blocks + batch->joint_colour_starts[record->colour] +
                                   filled[record->colour]++ / KB_BLOCK;
            uint32_t lane = block->count++;
            block->a[lane] =
                kb_slot_of(cursor, record->body[0], false) * KB_FLOATS_IN(kb_solver_body);
            block->b[lane] =
                kb_slot_of(cursor, record->body[1], false) * KB_FLOATS_IN(kb_solver_body);
            block->pair[lane] = end / 2;
        }
    }
}
