// Islands, by union-find over the awake set. An island is a set of dynamic bodies that solved
// pairs, joints and chains connect, with at least one such pair or joint. It sleeps, wakes and is
// solved as a whole. Bodies that only hang on ropes sleep and wake in the same way, but are stepped
// as free bodies.
//
// The workers join the bodies by their pairs. One thread adds the joints and chains, and collects
// the islands into batches. Each batch is then a job.
#include "solver/awake_set.h"
#include "solver/constraint_graph.h"
#include "solver/events.h"
#include "solver/island_step.h"
#include "solver/joint_graph.h"
#include "solver/substep_levels.h"
#include "solver/union_find.h"

#include <string.h>

#define BATCH_COST 384U // a batch closes once it has this many pairs; it then fits an L2 cache
#define FLAT_TILT 0.01F // radians
#define LARGE_MASS_RATIO 16.0F
#define BODIES_PER_STRAGGLER 32U
#define BODIES_PER_JOB 1024U
#define PAIRS_PER_JOB 1024U

static kb_status wake_touched_sleepers(const kb_step *step) {
    kb_solver *solver = step->solver;
    const kb_collider_tag *tags = solver->colliders.tag;
    kb_pair_range pairs = kb_all_pairs(solver);
    for (const kb_contact_pair *pair = pairs.begin; solver->sleeping_count && pair != pairs.end;
         pair++) {
        if ((pair->flags & KB_PAIR_SOLVED) &&
            ((tags[pair->a].flags | tags[pair->b].flags) & KB_COLLIDER_ASLEEP)) {
            kb_wake_touched_island(step, pair->a);
            kb_wake_touched_island(step, pair->b);
        }
    }
    KB_TRY(kb_restore_woken_pairs(step));
    return kb_list_awake_bodies(step);
}

static void reset_nodes(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_solver *solver = step->solver;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t body = solver->awake.at[i];
        bool rested = step->sleeping && solver->colliders.start[body].rest_time >= KB_TIME_TO_SLEEP;
        solver->islands.nodes.at[body] =
            (kb_island_node){.root = body,
                             .bodies = 1,
                             .restless = !rested,
                             .held = step->bodies->flags[body] & KB_FLAG_TETHERED};
    }
}

static void note_pair_index(kb_island_node *node, uint32_t index) {
    node->first_pair = node->end_pair ? node->first_pair : index;
    node->end_pair = index + 1;
}

// Whether a body will reach two triangles or parts of the ground together, at different places.
// See constraint_graph.c.
static bool lands_flat(const kb_solver *solver, const kb_contact_pair *first,
                       const kb_contact_pair *second) {
    const kb_manifold *p = &solver->manifolds.at[first->manifold];
    const kb_manifold *q = &solver->manifolds.at[second->manifold];
    if (kb_dot(p->normal, q->normal) <= 1 - FLAT_TILT * FLAT_TILT / 2)
        return false;
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++) {
        float distance = kb_length(kb_sub(p->points[i].at, q->points[0].at));
        float rise = kb_max(fabsf(p->points[i].separation - q->points[0].separation),
                            p->points[i].separation - p->points[0].separation);
        if (distance > KB_TOUCH_DISTANCE && rise < distance * FLAT_TILT)
            return true;
    }
    return false;
}

// Whether two pairs are flat feet on which one compound stands on one body. So many points are too
// stiff for one pass, and a stack of such tables would sway for ever.
static bool are_flat_feet(const kb_solver *solver, const kb_contact_pair *first,
                          const kb_contact_pair *second) {
    return first && first->a == second->a && first->b == second->b &&
           solver->manifolds.at[first->manifold].points[2].separation < KB_NO_POINT &&
           solver->manifolds.at[second->manifold].points[2].separation < KB_NO_POINT &&
           lands_flat(solver, first, second);
}

// Another job may say so too, of its pair's body b.
static void ask_for_extra_relax(kb_island_node *node, bool needed) {
    if (needed)
        __atomic_store_n(&node->needs_extra_relax, true, __ATOMIC_RELAXED);
}

// Manifolds change while a plan is kept. So a pair remembers whether it was flat, and a copy of the
// world, which must make the plan again, makes the same one.
static void join_by_pairs(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_solver *solver = step->solver;
    const bool shared = end - begin < solver->pairs.count;
    const kb_pair_range pairs = kb_pairs_for_job(solver, begin, end);
    kb_island_node *nodes = solver->islands.nodes.at;
    const kb_collider_tag *tags = solver->colliders.tag;
    const float *inverse_mass = step->bodies->inverse_mass;
    const kb_contact_pair *untouched = NULL; // the last such child pair with the ground
    const kb_contact_pair *foot = NULL;      // the last child pair of two dynamic bodies
    const bool decides = kb_is_pending(solver, KB_ISLANDS_STALE);
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        if (!(pair->flags & KB_PAIR_SOLVED))
            continue;
        uint32_t a = pair->a, b = pair->b;
        note_pair_index(&nodes[a], (uint32_t)(pair - solver->pairs.at));
        nodes[a].pairs++;
        if (!tags[b].dynamic) {
            bool moving = step->bodies->flags[b] & KB_FLAG_AWAKE;
            nodes[a].copies += moving;
            nodes[a].statics += !moving;
            nodes[a].held = true;
            // The few contacts at its rim would leave it the speed at which it is pushed out.
            ask_for_extra_relax(&nodes[a], pair->embedded && kb_is_child_pair(tags, pair));
            if (!kb_is_child_pair(tags, pair) || (pair->flags & KB_PAIR_TOUCHED) ||
                kb_shape_table[tags[a].shape].round || kb_is_jointed(&solver->joints, a))
                continue;
            if (decides)
                pair->flat = untouched && untouched->a == a && lands_flat(solver, untouched, pair);
            ask_for_extra_relax(&nodes[a], pair->flat);
            untouched = pair;
            continue;
        }
        if (decides && kb_is_child_pair(tags, pair)) {
            pair->flat = are_flat_feet(solver, foot, pair);
            foot = pair;
        }
        ask_for_extra_relax(&nodes[a], pair->embedded || pair->flat);
        ask_for_extra_relax(&nodes[b], pair->embedded || pair->flat);
        if (inverse_mass[a] != inverse_mass[b]) {
            ask_for_extra_relax(&nodes[a], inverse_mass[a] > LARGE_MASS_RATIO * inverse_mass[b]);
            ask_for_extra_relax(&nodes[b], inverse_mass[b] > LARGE_MASS_RATIO * inverse_mass[a]);
        }
        kb_unite(nodes, a, b, shared);
    }
}

// A running motor keeps its island awake, and so does a kinematic body that moves.
static void join_by_joint(const kb_step *step, uint32_t body, uint32_t end) {
    kb_island_node *nodes = step->solver->islands.nodes.at, *node = &nodes[body];
    const kb_joint_settings *settings = &step->solver->joints.settings[end / 2];
    uint32_t partner = kb_joint_partner(&step->solver->joints, end);
    bool running = settings->motor_force > 0 && settings->motor_speed != 0;
    node->joints++;
    node->restless += running;
    node->driven |= running;
    if (kb_is_dynamic_body(step, partner)) {
        kb_unite(nodes, body, partner, false);
        return;
    }
    bool moving = partner != KB_NO_INDEX && (step->bodies->flags[partner] & KB_FLAG_AWAKE);
    node->copies += moving;
    node->statics += !moving;
    node->restless += moving;
    node->held = true;
}

static void join_by_joints(const kb_step *step) {
    const kb_solver *solver = step->solver;
    for (size_t i = 0; solver->joints.slots.used > 0 && i < solver->awake.count; i++) {
        uint32_t body = solver->awake.at[i];
        if (!kb_is_dynamic_body(step, body))
            continue;
        for (uint32_t end = kb_first_owned_end(step, body); end != KB_NO_INDEX;
             end = kb_next_owned_end(step, end))
            join_by_joint(step, body, end);
    }
}

static uint32_t next_awake_chain(const kb_step *step, uint32_t from) {
    return kb_bitset_next(&step->chains->awake, from);
}

// The body whose island a chain belongs to, or KB_NO_INDEX if neither end is dynamic.
static uint32_t owner_of(const kb_step *step, const kb_chain *chain) {
    if (kb_is_dynamic_body(step, chain->body))
        return chain->body;
    return kb_is_dynamic_body(step, chain->anchor_body) ? chain->anchor_body : KB_NO_INDEX;
}

static void join_by_chains(const kb_step *step) {
    kb_island_node *nodes = step->solver->islands.nodes.at;
    for (uint32_t i = next_awake_chain(step, 0); i != KB_NO_INDEX;
         i = next_awake_chain(step, i + 1)) {
        const kb_chain *chain = &step->chains->list.at[i];
        uint32_t owner = owner_of(step, chain);
        if (owner == KB_NO_INDEX)
            continue;
        nodes[owner].chains++;
        nodes[owner].segments += chain->segments;
        nodes[owner].restless += chain->rest_time < KB_TIME_TO_SLEEP;
        if (kb_is_dynamic_body(step, chain->body) && kb_is_dynamic_body(step, chain->anchor_body)) {
            kb_unite(nodes, chain->body, chain->anchor_body, false);
        } else {
            nodes[owner].held = true;
            nodes[owner].copies += chain->anchor_body != KB_NO_INDEX;
        }
    }
}

// In ascending order a body comes after its parent, so one pass also points each at its root.
// Returns whether any body needs extra relax.
static bool sum_islands(const kb_solver *solver) {
    kb_island_node *nodes = solver->islands.nodes.at;
    bool any_extra_relax = false;
    for (size_t i = 0; i < solver->awake.count; i++) {
        kb_island_node *node = &nodes[solver->awake.at[i]];
        any_extra_relax |= node->needs_extra_relax;
        if (node->root == solver->awake.at[i])
            continue;
        node->root = nodes[node->root].root;
        kb_island_node *root = &nodes[node->root];
        root->pairs += node->pairs;
        root->copies += node->copies;
        root->statics += node->statics;
        root->chains += node->chains;
        root->segments += node->segments;
        root->joints += node->joints;
        root->driven |= node->driven;
        root->bodies += node->bodies;
        root->restless += node->restless;
        root->held |= node->held;
        root->has_extra_relax |= node->needs_extra_relax;
    }
    return any_extra_relax;
}

// An island that nothing holds is drifting, and sleep would take its momentum.
static bool should_sleep(const kb_island_node *root) {
    return !root->restless && root->held;
}

// In a heap of thousands, some box is always rocking or creeping. Once nearly all of an island
// rests, its boxes may move faster and still count as resting.
static void mark_settled_heaps(const kb_solver *solver) {
    const kb_island_node *nodes = solver->islands.nodes.at;
    for (size_t i = 0; i < solver->awake.count; i++) {
        uint32_t body = solver->awake.at[i];
        const kb_island_node *root = &nodes[nodes[body].root];
        solver->colliders.start[body].in_settled_heap =
            root->bodies >= BODIES_PER_STRAGGLER &&
            root->restless <= root->bodies / BODIES_PER_STRAGGLER;
    }
}

// A chain with no dynamic end sleeps by itself.
static void put_resting_chains_to_sleep(const kb_step *step) {
    const kb_island_node *nodes = step->solver->islands.nodes.at;
    for (uint32_t i = next_awake_chain(step, 0); i != KB_NO_INDEX;
         i = next_awake_chain(step, i + 1)) {
        const kb_chain *chain = &step->chains->list.at[i];
        uint32_t owner = owner_of(step, chain);
        if (chain->rest_time >= KB_TIME_TO_SLEEP &&
            (owner == KB_NO_INDEX || should_sleep(&nodes[nodes[owner].root])))
            kb_chains_put_to_sleep(step->chains, i, step->bodies->record, owner);
    }
}

static kb_status put_resting_islands_to_sleep(const kb_step *step) {
    kb_solver *solver = step->solver;
    kb_island_node *nodes = solver->islands.nodes.at;
    size_t pairs = 0, islands = 0;
    for (size_t i = 0; step->sleeping && i < solver->awake.count; i++) {
        const kb_island_node *node = &nodes[solver->awake.at[i]];
        bool sleeps = node->root == solver->awake.at[i] && should_sleep(node);
        islands += sleeps;
        pairs += sleeps ? node->pairs : 0;
    }
    KB_TRY(kb_reserve_sleeping_pairs(step, pairs));
    put_resting_chains_to_sleep(step);
    if (islands == 0)
        return KB_OK;
    for (size_t i = 0; i < solver->awake.count; i++) {
        uint32_t body = solver->awake.at[i];
        nodes[body].first_pair = nodes[body].end_pair = 0;
        if (should_sleep(&nodes[nodes[body].root]))
            kb_put_to_sleep(step, body, nodes[body].root);
    }
    kb_set_sleeping_pairs_aside(step); // which moves the others
    for (uint32_t i = 0; i < solver->pairs.count; i++)
        if (solver->pairs.at[i].flags & KB_PAIR_SOLVED)
            note_pair_index(&nodes[solver->pairs.at[i].a], i);
    return kb_list_awake_bodies(step);
}

// `open` has the small batches that each level last opened, or 0. The islands that need extra relax
// have their own, so that their constraints fill the blocks that are relaxed many times.
static uint32_t add_to_batch(kb_island_plan *plan, const kb_island_node *root, uint32_t level,
                             uint32_t open[2][KB_SUBSTEP_LEVELS]) {
    uint32_t *filling = open[root->needs_extra_relax || root->has_extra_relax];
    bool large = kb_is_large_island(root);
    if (!large && (filling[level] == 0 || plan->batches.at[filling[level]].cost >= BATCH_COST)) {
        filling[level] = (uint32_t)plan->batches.count;
        KB_PUSH(plan->batches) = (kb_island_batch){.substep_level = level};
    }
    uint32_t chosen = large ? level : filling[level];
    kb_island_batch *batch = &plan->batches.at[chosen];
    batch->cost += kb_island_cost(root);
    batch->copies += root->copies;
    batch->statics += root->statics;
    batch->chains += root->chains;
    batch->joints += root->joints;
    return chosen;
}

static kb_status form_batches(const kb_step *step, bool any_extra_relax) {
    kb_solver *solver = step->solver;
    kb_island_plan *plan = &solver->islands;
    size_t cost = solver->pairs.count + solver->joints.slots.used +
                  step->chains->point_count / KB_SEGMENTS_PER_PAIR;
    size_t unfilled = (size_t)(any_extra_relax ? 3 : 2) * KB_SUBSTEP_LEVELS; // with the large ones
    KB_TRY(KB_RESET(step->runtime, plan->batches, cost / BATCH_COST + unfilled));
    uint32_t open[2][KB_SUBSTEP_LEVELS] = {{0}};
    for (uint32_t level = 0; level < KB_SUBSTEP_LEVELS; level++)
        KB_PUSH(plan->batches) = (kb_island_batch){.substep_level = level};
    solver->info = (kb_contact_info){.sleeping = solver->sleeping_count};
    for (size_t i = 0; i < solver->awake.count; i++) {
        uint32_t body = solver->awake.at[i], *flags = &step->bodies->flags[body];
        kb_island_node *node = &plan->nodes.at[body], *root = &plan->nodes.at[node->root];
        *flags &= ~(uint32_t)KB_FLAG_IN_ISLAND;
        if (solver->joints.slots.count > 0)
            solver->colliders.start[body].hangs_on_joints = root->joints > 0 && root->pairs == 0;
        if (!kb_has_constraints(root))
            continue;
        *flags |= KB_FLAG_IN_ISLAND;
        if (root == node) {
            root->batch = add_to_batch(
                plan, root,
                step->refines_substeps ? solver->colliders.start[body].substep_level : 0, open);
            solver->info.islands++;
            solver->info.manifolds += root->pairs;
        }
        node->batch = root->batch;
        node->slot = ++plan->batches.at[node->batch].bodies;
    }
    return KB_OK;
}

static bool is_in_island(const kb_step *step, uint32_t body) {
    return body != KB_NO_INDEX && (step->bodies->flags[body] & KB_FLAG_IN_ISLAND);
}

// Lists each batch's bodies and chains.
static kb_status fill_batches(const kb_step *step) {
    const kb_solver *solver = step->solver;
    kb_island_plan *plan = &step->solver->islands;
    size_t slots = 0, chains = 0;
    for (size_t i = 0; i < plan->batches.count; i++) {
        kb_island_batch *batch = &plan->batches.at[i];
        if (kb_all_slots(batch) > INT32_MAX / KB_FLOATS_IN(kb_solver_body))
            return KB_OVER_LIMIT;
        batch->first_slot = (uint32_t)slots;
        batch->first_chain = (uint32_t)chains;
        slots += kb_moving_slots(batch);
        chains += batch->chains;
        batch->chains = 0; // counted again as they are listed
    }
    KB_TRY(KB_RESERVE(step->runtime, plan->slots, slots));
    KB_TRY(KB_RESERVE(step->runtime, plan->chains, chains));
    memset(plan->slots.at, 0xFF, slots * sizeof *plan->slots.at);
    for (size_t i = 0; i < solver->awake.count; i++) {
        uint32_t body = solver->awake.at[i];
        const kb_island_node *node = &plan->nodes.at[body];
        if (is_in_island(step, body))
            plan->slots.at[plan->batches.at[node->batch].first_slot + node->slot] = body;
    }
    for (uint32_t i = next_awake_chain(step, 0); chains > 0 && i != KB_NO_INDEX;
         i = next_awake_chain(step, i + 1)) {
        const kb_chain *chain = &step->chains->list.at[i];
        uint32_t owner = owner_of(step, chain);
        if (!is_in_island(step, owner))
            continue;
        kb_island_batch *batch = &plan->batches.at[plan->nodes.at[owner].batch];
        plan->chains.at[batch->first_chain + batch->chains++] =
            (kb_chain_ends){i, chain->body, chain->anchor_body};
    }
    return KB_OK;
}

kb_status kb_update_islands(const kb_step *step) {
    kb_solver *solver = step->solver;
    if (!kb_is_pending(solver, KB_ISLANDS_STALE | KB_ISLAND_PLAN_LOST))
        return KB_OK;
    KB_TRY(wake_touched_sleepers(step));
    KB_TRY(KB_RESERVE(step->runtime, solver->pairs, 0)); // not NULL, even if there are only joints
    KB_TRY(KB_RESERVE(step->runtime, solver->islands.nodes, step->bodies->count));
    kb_run_on(step->runtime, (uint32_t)solver->awake.count, BODIES_PER_JOB, reset_nodes,
              (void *)step);
    kb_run_on(step->runtime, (uint32_t)solver->pairs.count, PAIRS_PER_JOB, join_by_pairs,
              (void *)step);
    join_by_joints(step);
    join_by_chains(step);
    const bool any_extra_relax = sum_islands(solver);
    KB_TRY(put_resting_islands_to_sleep(step));
    // A copy of the world must not decide these again at a moment when the original does not.
    if (kb_is_pending(solver, KB_ISLANDS_STALE)) {
        if (step->sleeping)
            mark_settled_heaps(solver);
        if (step->refines_substeps)
            KB_TRY(kb_choose_substep_levels(step));
    }

    kb_raise(solver, KB_FREE_PLAN_STALE);
    KB_TRY(form_batches(step, any_extra_relax));
    KB_TRY(fill_batches(step));
    KB_TRY(kb_colour_constraints(step));
    KB_TRY(kb_reserve_batch_memory(step));
    KB_TRY(KB_RESERVE(step->runtime, solver->events, solver->info.manifolds));
    KB_TRY(kb_reserve_contact_ends(step, 0));
    kb_lower(solver, KB_ISLANDS_STALE | KB_ISLAND_PLAN_LOST);
    return KB_OK;
}
