// Greedy edge colouring. Each pair takes the first colour that neither of its bodies has yet, so
// the pairs of one colour can be solved at once. Colours depend on the island alone, so it changes
// no result which islands share a batch.
//
// A greedy colouring depends on its order, so one thread must do it. That suits a batch of small
// islands, which is one job. A large island is coloured incrementally, as in Box2D 3: the workers
// note the colours that its lasting pairs keep, and one thread colours only the others.
//
// Some bodies need more iterations than one substep gives. A light body between a heavy one and the
// floor passes on only a small part of each impulse, so the heavy one would sink through it. A box
// that lands flat on several triangles would tip if one of them acted before the others, and
// friction would then throw it sideways. Bodies that were put inside each other would keep the
// speed that pushes them out. The pairs of such bodies get colours of their own, which the solver
// relaxes many times.
#include "solver/constraint_graph.h"

#include "solver/batches.h"
#include "solver/joint_graph.h"
#include "solver/slices.h"

#include <string.h>

#define BODIES_PER_SLICE 128U // at least
#define PAIRS_PER_SLICE 512U
#define MOST_LONE_PAIRS 128U // that a batch moves between colours

static kb_pair_range pairs_in_slot(const kb_solver *solver, const kb_island_batch *batch,
                                   uint32_t slot) {
    const kb_island_node *node =
        &solver->islands.nodes.at[solver->islands.slots.at[batch->first_slot + slot]];
    return (kb_pair_range){solver->pairs.at + node->first_pair, solver->pairs.at + node->end_pair};
}

static bool needs_extra_colour(const kb_island_node *a, const kb_island_node *b) {
    return a->needs_extra_relax || (b && b->needs_extra_relax);
}

// `b` is NULL for a body that is not dynamic. Such pairs take colours from the far end, so that
// they are solved last, and no other constraint pushes a body back into the floor.
static uint32_t choose_colour(kb_island_node *a, kb_island_node *b) {
    const uint32_t ordinary = (1U << KB_ORDINARY_COLOURS) - 1, all = (1U << KB_COLOURS) - 1;
    uint32_t unused = ~(a->colours | (b ? b->colours : 0)) & all, colour = KB_COLOURS;
    unused &= needs_extra_colour(a, b) && unused > ordinary ? ~ordinary : ordinary;
    if (unused)
        colour = (uint32_t)(b ? __builtin_ctz(unused) : 31 - __builtin_clz(unused));
    a->colours |= 1U << colour;
    if (b)
        b->colours |= 1U << colour;
    return colour;
}

static kb_island_node *node_of_b(const kb_solver *solver, const kb_contact_pair *pair) {
    return solver->colliders.tag[pair->b].dynamic ? &solver->islands.nodes.at[pair->b] : NULL;
}

static inline void colour_pair(const kb_solver *solver, kb_contact_pair *pair) {
    pair->colour =
        (uint8_t)choose_colour(&solver->islands.nodes.at[pair->a], node_of_b(solver, pair));
    pair->coloured = true;
}

static bool has_restitution(const kb_solver *solver, const kb_contact_pair *pair) {
    const kb_collider *colliders = solver->colliders.collider;
    return colliders[pair->a].restitution + colliders[pair->b].restitution > 0;
}

static void take_colours(kb_island_node *node, uint32_t colours, bool shared) {
    if (shared)
        __atomic_fetch_or(&node->colours, colours, __ATOMIC_RELAXED);
    else
        node->colours |= colours;
}

// Notes the colours that the pairs of large islands keep, and selects their other pairs. One in the
// overflow, or in a colour of the wrong kind, tries again.
static uint32_t select_uncoloured_pairs(const void *context, uint32_t begin, uint32_t end,
                                        uint32_t *selected) {
    const kb_solver *solver = context;
    const bool shared = end - begin < solver->pairs.count;
    kb_island_node *nodes = solver->islands.nodes.at;
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++) {
        const kb_contact_pair *pair = &solver->pairs.at[i];
        if (!(pair->flags & KB_PAIR_SOLVED) || !kb_is_large_island(&nodes[nodes[pair->a].root]))
            continue;
        kb_island_node *a = &nodes[pair->a], *b = node_of_b(solver, pair);
        if (!pair->coloured || pair->colour == KB_COLOURS ||
            (pair->colour >= KB_ORDINARY_COLOURS) != needs_extra_colour(a, b)) {
            selected[count++] = i;
            continue;
        }
        take_colours(a, 1U << pair->colour, shared);
        if (b)
            take_colours(b, 1U << pair->colour, shared);
    }
    return count;
}

static void colour_large_islands(const kb_step *step) {
    kb_solver *solver = step->solver;
    kb_select(step->runtime, solver->pairs.count, PAIRS_PER_SLICE, select_uncoloured_pairs, solver,
              &solver->selected);
    for (size_t i = 0; i < solver->selected.count; i++)
        colour_pair(solver, &solver->pairs.at[solver->selected.at[i]]);
}

// Places that the pairs of some bodies take: in each colour, and among the slots.
typedef struct kb_places {
    uint32_t lanes[KB_COLOURS + 1];
    uint32_t copies, statics;
} places;

typedef struct filling {
    const kb_step *step;
    kb_island_batch *batch;
    uint32_t slices; // of the batch's bodies
    places *taken;   // before each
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
        bool bounces = false;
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
                bounces |= has_restitution(f->step->solver, pair);
            }
        }
        f->taken[slice + 1] = own;
        kb_set_shared(&f->batch->bounces, bounces);
    }
}

// Gives each slice the places that those before it take. The total follows them.
static void find_first_places(filling *f) {
    f->taken[0] = (places){0};
    kb_run_on(f->step->runtime, f->slices, 1, count_slices, f);
    for (places *next = f->taken + 1; next <= f->taken + f->slices; next++) {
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
                if (lane == KB_BLOCK - 1)
                    block->count = KB_BLOCK;
            }
        }
        taken.copies = cursor.last_copy - batch->bodies;
        taken.statics = cursor.last_static - batch->bodies - batch->copies;
        f->taken[slice] = taken;
    }
}

// Gives each colour its blocks, for this many pairs. Unused lanes name slot 0.
static void open_blocks(const kb_step *step, kb_island_batch *batch, const uint32_t *pairs) {
    kb_block_plan *blocks = step->solver->islands.blocks.at + batch->first_block;
    uint32_t end = batch->colour_starts[0] = 0;
    for (uint32_t colour = 0; colour <= KB_COLOURS; colour++) {
        end += (pairs[colour] + KB_BLOCK - 1) / KB_BLOCK;
        batch->colour_starts[colour + 1] = end;
        if (pairs[colour] % KB_BLOCK > 0)
            blocks[end - 1] = (kb_block_plan){.count = pairs[colour] % KB_BLOCK};
    }
}

// The pairs must have their colours and blocks.
static void fill_batch(filling *f) {
    const kb_step *step = f->step;
    const kb_island_plan *plan = &step->solver->islands;
    kb_island_batch *batch = f->batch;
    kb_run_on(step->runtime, f->slices, 1, fill_slices, f);
    kb_slot_cursor cursor = cursor_after(f, &f->taken[f->slices - 1]);
    memset(batch->joint_colour_starts, 0, sizeof batch->joint_colour_starts);
    if (batch->joints > 0) {
        kb_colour_joints(step, batch);
        kb_fill_joint_blocks(batch, &cursor);
    }
    for (uint32_t i = 0; i < batch->chains; i++) {
        kb_chain_ends *ends = &plan->chains.at[batch->first_chain + i];
        ends->body = kb_slot_of(&cursor, ends->body, true);
        if (ends->anchor_body != KB_NO_INDEX)
            ends->anchor_body = kb_slot_of(&cursor, ends->anchor_body, true);
    }
    KB_ASSERT(cursor.last_copy == batch->bodies + batch->copies);
    KB_ASSERT(cursor.last_static == cursor.last_copy + batch->statics);
}

// A pair that is a whole island gives the same result in any ordinary colour. So such pairs are
// used to fill the last block of each other colour.
typedef struct lone_pairs {
    kb_contact_pair *pairs[MOST_LONE_PAIRS];
    uint32_t count;
} lone_pairs;

static bool is_lone(const kb_solver *solver, const kb_contact_pair *pair) {
    const kb_island_node *nodes = solver->islands.nodes.at;
    return nodes[nodes[pair->a].root].pairs == 1 && pair->colour == KB_ORDINARY_COLOURS - 1;
}

static void fill_up_colours(lone_pairs *lone, uint32_t *counts) {
    for (uint32_t colour = 0; colour < KB_ORDINARY_COLOURS - 1; colour++) {
        for (; counts[colour] % KB_BLOCK > 0 && lone->count > 0; counts[colour]++) {
            lone->pairs[--lone->count]->colour = (uint8_t)colour;
            counts[KB_ORDINARY_COLOURS - 1]--;
        }
    }
}

static void plan_small_batch(const kb_step *step, kb_island_batch *batch) {
    const kb_solver *solver = step->solver;
    uint32_t counts[KB_COLOURS + 1] = {0};
    bool bounces = false;
    lone_pairs lone;
    lone.count = 0;
    kb_list_small_batch(step, batch);
    for (uint32_t slot = 1; slot <= batch->bodies; slot++) {
        kb_pair_range pairs = pairs_in_slot(solver, batch, slot);
        for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
            if (!(pair->flags & KB_PAIR_SOLVED))
                continue;
            colour_pair(solver, pair);
            counts[pair->colour]++;
            bounces |= has_restitution(solver, pair);
            if (!is_lone(solver, pair))
                continue;
            pair->coloured = false; // its colour depends on the batch, so it must not be kept
            if (lone.count < MOST_LONE_PAIRS)
                lone.pairs[lone.count++] = pair;
        }
    }
    batch->bounces = bounces;
    fill_up_colours(&lone, counts);
    open_blocks(step, batch, counts);
    places taken = {0};
    fill_batch(&(filling){step, batch, 1, &taken});
}

static void plan_small_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    for (uint32_t i = begin; i < end; i++)
        plan_small_batch(step, &step->solver->islands.batches.at[KB_SUBSTEP_LEVELS + i]);
}

static kb_status plan_large_batch(const kb_step *step, kb_island_batch *batch) {
    kb_island_plan *plan = &step->solver->islands;
    const uint32_t slices = kb_slice_count(step->runtime, batch->bodies, BODIES_PER_SLICE);
    KB_TRY(KB_RESERVE(step->runtime, plan->places, slices + 1));
    filling f = {step, batch, slices, plan->places.at};
    kb_list_large_batch(step, batch);
    find_first_places(&f);
    open_blocks(step, batch, f.taken[slices].lanes);
    fill_batch(&f);
    return KB_OK;
}

kb_status kb_colour_large_batches(const kb_step *step) {
    const kb_island_plan *plan = &step->solver->islands;
    bool coloured = false;
    for (uint32_t level = 0; level < KB_SUBSTEP_LEVELS; level++) {
        if (plan->batches.at[level].bodies == 0)
            continue;
        if (!coloured)
            colour_large_islands(step);
        coloured = true;
        KB_TRY(plan_large_batch(step, &plan->batches.at[level]));
    }
    return KB_OK;
}

void kb_colour_small_batches(const kb_step *step) {
    kb_run_on(step->runtime, (uint32_t)step->solver->islands.batches.count - KB_SUBSTEP_LEVELS, 1,
              plan_small_batches, (void *)step);
}
