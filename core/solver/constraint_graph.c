// Greedy edge colouring. Each pair takes the first colour that neither of its bodies has yet, so
// the pairs of one colour can be solved at once. Colours depend on the island alone, so it changes
// no result which islands share a batch.
//
// Some bodies need more iterations than one substep gives. A light body between a heavy one and the
// floor passes on only a small part of each impulse, so the heavy one would sink through it. A box
// that lands flat on several triangles would tip if one of them acted before the others, and
// friction would then throw it sideways. Bodies that were put inside each other would keep the
// speed that pushes them out. The pairs of such bodies get colours of their own, which the solver
// relaxes many times.
#include "solver/constraint_graph.h"

#include "solver/joint_graph.h"
#include "solver/slices.h"

#include <string.h>

#define BODIES_PER_SLICE 512U // at least

static kb_pair_range pairs_in_slot(const kb_solver *solver, const kb_island_batch *batch,
                                   uint32_t slot) {
    const kb_island_node *node =
        &solver->islands.nodes.at[solver->islands.slots.at[batch->first_slot + slot]];
    return (kb_pair_range){solver->pairs.at + node->first_pair, solver->pairs.at + node->end_pair};
}

// `b` is NULL for a body that is not dynamic. Such pairs take colours from the far end, so that
// they are solved last, and no other constraint pushes a body back into the floor.
static uint32_t choose_colour(kb_island_node *a, kb_island_node *b) {
    const uint32_t ordinary = (1U << KB_ORDINARY_COLOURS) - 1, all = (1U << KB_COLOURS) - 1;
    uint32_t unused = ~(a->colours | (b ? b->colours : 0)) & all, colour = KB_COLOURS;
    bool extra = a->needs_extra_relax || (b && b->needs_extra_relax);
    unused &= extra && unused > ordinary ? ~ordinary : ordinary;
    if (unused)
        colour = (uint32_t)(b ? __builtin_ctz(unused) : 31 - __builtin_clz(unused));
    a->colours |= 1U << colour;
    if (b)
        b->colours |= 1U << colour;
    return colour;
}

static void colour_batch(const kb_solver *solver, kb_island_batch *batch) {
    kb_island_node *nodes = solver->islands.nodes.at;
    const kb_collider_store *colliders = &solver->colliders;
    uint32_t counts[KB_COLOURS + 1] = {0};
    bool bounces = false;
    for (uint32_t slot = 1; slot <= batch->bodies; slot++) {
        kb_pair_range pairs = pairs_in_slot(solver, batch, slot);
        for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
            if (!(pair->flags & KB_PAIR_SOLVED))
                continue;
            pair->colour = (uint8_t)choose_colour(
                &nodes[pair->a], colliders->tag[pair->b].dynamic ? &nodes[pair->b] : NULL);
            counts[pair->colour]++;
            bounces |= colliders->collider[pair->a].restitution +
                           colliders->collider[pair->b].restitution >
                       0;
        }
    }
    batch->bounces = bounces;
    for (uint32_t colour = 0; colour <= KB_COLOURS; colour++)
        batch->colour_starts[colour + 1] =
            batch->colour_starts[colour] + (counts[colour] + KB_BLOCK - 1) / KB_BLOCK;
}

static void colour_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    for (uint32_t i = begin; i < end; i++) {
        kb_island_batch *batch = &step->solver->islands.batches.at[i];
        colour_batch(step->solver, batch);
        if (batch->joints > 0)
            kb_colour_joints(step, batch);
    }
}

// Places that the pairs of some bodies take: in each colour, and among the slots.
typedef struct places {
    uint32_t lanes[KB_COLOURS + 1];
    uint32_t copies, statics;
} places;

typedef struct filling {
    const kb_step *step;
    const kb_island_batch *batch;
    uint32_t slices; // of the batch's bodies
    places *taken;   // one for each
} filling;

static uint32_t first_slot_of(const filling *f, uint32_t slice) {
    return 1 + kb_slice_start(f->batch->bodies, slice, f->slices);
}

static kb_slot_cursor cursor_after(const filling *f, const places *taken) {
    const kb_island_batch *batch = f->batch;
    return (kb_slot_cursor){f->step, f->step->solver->islands.slots.at + batch->first_slot,
                            batch->bodies + taken->copies,
                            batch->bodies + batch->copies + taken->statics};
}

// It tells copies from static slots as kb_slot_of does.
static void count_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const filling *f = context;
    const uint32_t *flags = f->step->bodies->flags;
    for (uint32_t slice = begin; slice < end; slice++) {
        places own = {0};
        const uint32_t last = first_slot_of(f, slice + 1);
        for (uint32_t slot = first_slot_of(f, slice); slot < last; slot++) {
            kb_pair_range pairs = pairs_in_slot(f->step->solver, f->batch, slot);
            for (const kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
                if (!(pair->flags & KB_PAIR_SOLVED))
                    continue;
                const uint32_t kind = flags[pair->b] & (KB_FLAG_DYNAMIC | KB_FLAG_AWAKE);
                own.lanes[pair->colour]++;
                own.copies += kind == KB_FLAG_AWAKE;
                own.statics += kind == 0;
            }
        }
        f->taken[slice + 1] = own;
    }
}

// Gives each slice the places that those before it take.
static void find_first_places(filling *f) {
    f->taken[0] = (places){0};
    kb_run_on(f->step->runtime, f->slices - 1, 1, count_slices, f);
    for (places *next = f->taken + 1; next < f->taken + f->slices; next++) {
        for (uint32_t colour = 0; colour <= KB_COLOURS; colour++)
            next->lanes[colour] += next[-1].lanes[colour];
        next->copies += next[-1].copies;
        next->statics += next[-1].statics;
    }
}

static void fill_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const filling *f = context;
    const kb_solver *solver = f->step->solver;
    const kb_island_batch *batch = f->batch;
    kb_block_plan *blocks = solver->islands.blocks.at + batch->first_block;
    for (uint32_t slice = begin; slice < end; slice++) {
        places taken = f->taken[slice];
        kb_slot_cursor cursor = cursor_after(f, &taken);
        const uint32_t last = first_slot_of(f, slice + 1);
        for (uint32_t slot = first_slot_of(f, slice); slot < last; slot++) {
            kb_pair_range pairs = pairs_in_slot(solver, batch, slot);
            for (const kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
                if (!(pair->flags & KB_PAIR_SOLVED))
                    continue;
                const uint32_t place = taken.lanes[pair->colour]++, lane = place % KB_BLOCK;
                kb_block_plan *block =
                    blocks + batch->colour_starts[pair->colour] + place / KB_BLOCK;
                block->a[lane] = slot * KB_FLOATS_IN(kb_solver_body);
                block->b[lane] = kb_slot_of(&cursor, pair->b, false) * KB_FLOATS_IN(kb_solver_body);
                block->pair[lane] = (uint32_t)(pair - solver->pairs.at);
            }
        }
        taken.copies = cursor.last_copy - batch->bodies;
        taken.statics = cursor.last_static - batch->bodies - batch->copies;
        f->taken[slice] = taken;
    }
}

// Returns the cursor after the pairs' slots.
static kb_slot_cursor fill_blocks(const kb_step *step, const kb_island_batch *batch) {
    kb_block_plan *blocks = step->solver->islands.blocks.at + batch->first_block;
    memset(blocks, 0, batch->colour_starts[KB_COLOURS + 1] * sizeof *blocks);
    places taken[KB_MAX_SLICES];
    filling f = {step, batch, kb_slice_count(step->runtime, batch->bodies, BODIES_PER_SLICE),
                 taken};
    find_first_places(&f);
    kb_run_on(step->runtime, f.slices, 1, fill_slices, &f);
    const places *all = &taken[f.slices - 1];
    for (uint32_t colour = 0; colour <= KB_COLOURS; colour++)
        for (uint32_t first = 0; first < all->lanes[colour]; first += KB_BLOCK)
            blocks[batch->colour_starts[colour] + first / KB_BLOCK].count =
                kb_min_u32(all->lanes[colour] - first, KB_BLOCK);
    return cursor_after(&f, all);
}

static void fill_batch(const kb_step *step, const kb_island_batch *batch) {
    const kb_island_plan *plan = &step->solver->islands;
    kb_slot_cursor cursor = fill_blocks(step, batch);
    if (batch->joints > 0)
        kb_fill_joint_blocks(batch, &cursor);
    for (uint32_t i = 0; i < batch->chains; i++) {
        kb_chain_ends *ends = &plan->chains.at[batch->first_chain + i];
        ends->body = kb_slot_of(&cursor, ends->body, true);
        if (ends->anchor_body != KB_NO_INDEX)
            ends->anchor_body = kb_slot_of(&cursor, ends->anchor_body, true);
    }
    KB_ASSERT(cursor.last_copy == batch->bodies + batch->copies);
    KB_ASSERT(cursor.last_static == cursor.last_copy + batch->statics);
}

static void fill_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    for (uint32_t i = begin; i < end; i++)
        fill_batch(step, &step->solver->islands.batches.at[i]);
}

kb_status kb_colour_constraints(const kb_step *step) {
    kb_island_plan *plan = &step->solver->islands;
    uint32_t count = (uint32_t)plan->batches.count, blocks = 0, joint_blocks = 0;
    kb_run_on(step->runtime, count, 1, colour_batches, (void *)step);
    for (uint32_t i = 0; i < count; i++) {
        plan->batches.at[i].first_block = blocks;
        blocks += plan->batches.at[i].colour_starts[KB_COLOURS + 1];
        plan->batches.at[i].first_joint_block = joint_blocks;
        joint_blocks += plan->batches.at[i].joint_colour_starts[KB_COLOURS + 1];
    }
    if (joint_blocks > 0)
        KB_TRY(KB_RESERVE(step->runtime, plan->joint_blocks, joint_blocks));
    KB_TRY(KB_RESERVE(step->runtime, plan->blocks, blocks));
    kb_run_on(step->runtime, count, 1, fill_batches, (void *)step);
    return KB_OK;
}
