// Islands, by union-find over the awake set. An island is a set of dynamic bodies that solved
// pairs, joints and chains connect, with at least one such pair or joint. It sleeps, wakes and is
// solved as a whole. Bodies that only hang on ropes sleep and wake in the same way, but are stepped
// as free bodies.
//
// The workers join the bodies, and then sum each island at its root. One thread deals only with the
// islands that wake or fall asleep. batches.c and constraint_graph.c then plan the others.
#include "solver/awake_set.h"
#include "solver/batches.h"
#include "solver/constraint_graph.h"
#include "solver/events.h"
#include "solver/island_step.h"
#include "solver/joint_graph.h"
#include "solver/slices.h"
#include "solver/substep_levels.h"
#include "solver/union_find.h"

#define FLAT_TILT 0.01F // radians
#define LARGE_MASS_RATIO 16.0F
#define BODIES_PER_JOB 256U
#define PAIRS_PER_JOB 512U
#define CHAINS_PER_JOB 128U

// What the jobs that find the islands report.
typedef struct finding {
    const kb_step *step;
    uint32_t constraints; // of the awake islands
    bool any_rested_body, any_rested_chain;
} finding;

static uint32_t select_touching_sleepers(const void *context, uint32_t begin, uint32_t end,
                                         uint32_t *selected) {
    const kb_solver *solver = context;
    const kb_collider_tag *tags = solver->colliders.tag;
    const kb_contact_pair *pairs = solver->pairs.at;
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++)
        if (((pairs[i].flags & KB_PAIR_SOLVED) != 0) &
            (((tags[pairs[i].a].flags | tags[pairs[i].b].flags) & KB_COLLIDER_ASLEEP) != 0))
            selected[count++] = i;
    return count;
}

static kb_status wake_touched_sleepers(const kb_step *step) {
    kb_solver *solver = step->solver;
    KB_TRY(kb_reserve_selected(step));
    kb_select(step->runtime, solver->sleeping_count > 0 ? solver->pairs.count : 0, PAIRS_PER_JOB,
              select_touching_sleepers, solver, &solver->selected);
    for (size_t i = 0; i < solver->selected.count; i++) {
        kb_wake_touched_island(step, solver->pairs.at[solver->selected.at[i]].a);
        kb_wake_touched_island(step, solver->pairs.at[solver->selected.at[i]].b);
    }
    KB_TRY(kb_restore_woken_pairs(step));
    KB_TRY(kb_list_awake_bodies(step));
    return kb_reserve_selected(step);
}

static void reset_nodes(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    finding *job = context;
    const kb_step *step = job->step;
    const kb_solver *solver = step->solver;
    bool any_rested = false;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t body = solver->awake.at[i];
        bool rested = step->sleeping && solver->colliders.start[body].rest_time >= KB_TIME_TO_SLEEP;
        any_rested |= rested;
        solver->islands.nodes.at[body] =
            (kb_island_node){.root = body,
                             .next_body = KB_NO_INDEX,
                             .bodies = 1,
                             .restless = !rested,
                             .held = step->bodies->flags[body] & KB_FLAG_TETHERED};
    }
    kb_set_shared(&job->any_rested_body, any_rested);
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
    kb_set_shared(&node->needs_extra_relax, needed);
}

// Manifolds change while a plan is kept. So a pair remembers whether it was flat, and a copy of the
// world, which must make the plan again, makes the same one.
static void join_by_pairs(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    finding *job = context;
    const kb_step *step = job->step;
    const kb_solver *solver = step->solver;
    const bool shared = end - begin < solver->pairs.count;
    const kb_pair_range pairs = kb_pairs_for_job(solver, begin, end);
    kb_island_node *nodes = solver->islands.nodes.at;
    const kb_collider_tag *tags = solver->colliders.tag;
    const float *inverse_mass = step->bodies->inverse_mass;
    const kb_contact_pair *untouched = NULL; // the last such child pair with the ground
    const kb_contact_pair *foot = NULL;      // the last child pair of two dynamic bodies
    const bool decides = kb_is_pending(solver, KB_ISLANDS_STALE);
    uint32_t solved = 0;
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        if (!(pair->flags & KB_PAIR_SOLVED)) {
            if (pair->coloured)
                pair->coloured = false;
            continue;
        }
        solved++;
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
    kb_add_shared(&job->constraints, solved, shared);
}

// A running motor keeps its island awake, and so does a kinematic body that moves.
static void join_by_joint(const kb_step *step, uint32_t body, uint32_t end, bool shared) {
    kb_island_node *nodes = step->solver->islands.nodes.at, *node = &nodes[body];
    const kb_joint_settings *settings = &step->solver->joints.settings[end / 2];
    uint32_t partner = kb_joint_partner(&step->solver->joints, end);
    bool running = settings->motor_force > 0 && settings->motor_speed != 0;
    node->joints++;
    node->restless += running;
    node->driven |= running;
    if (kb_is_dynamic_body(step, partner)) {
        kb_unite(nodes, body, partner, shared);
        return;
    }
    bool moving = partner != KB_NO_INDEX && (step->bodies->flags[partner] & KB_FLAG_AWAKE);
    node->copies += moving;
    node->statics += !moving;
    node->restless += moving;
    node->held = true;
}

static void join_by_joints(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    finding *job = context;
    const kb_step *step = job->step;
    const bool shared = end - begin < step->solver->awake.count;
    uint32_t joints = 0;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t body = step->solver->awake.at[i];
        if (!kb_is_dynamic_body(step, body))
            continue;
        for (uint32_t joint_end = kb_first_owned_end(step, body); joint_end != KB_NO_INDEX;
             joint_end = kb_next_owned_end(step, joint_end), joints++)
            join_by_joint(step, body, joint_end, shared);
    }
    kb_add_shared(&job->constraints, joints, shared);
}

static void join_by_chains(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    finding *job = context;
    const kb_step *step = job->step;
    const bool shared = end - begin < step->chains->list.count;
    kb_island_node *nodes = step->solver->islands.nodes.at;
    bool any_rested = false;
    for (uint32_t i = kb_next_awake_chain(step, begin); i < end;
         i = kb_next_awake_chain(step, i + 1)) {
        const kb_chain *chain = &step->chains->list.at[i];
        const uint32_t owner = kb_owner_of_chain(step, chain);
        any_rested |= chain->rest_time >= KB_TIME_TO_SLEEP;
        if (owner == KB_NO_INDEX)
            continue;
        kb_island_node *node = &nodes[owner];
        kb_add_shared(&node->chains, 1, shared);
        kb_add_shared(&node->segments, chain->segments, shared);
        kb_add_shared(&node->restless, chain->rest_time < KB_TIME_TO_SLEEP, shared);
        if (kb_is_dynamic_body(step, chain->body) && kb_is_dynamic_body(step, chain->anchor_body)) {
            kb_unite(nodes, chain->body, chain->anchor_body, shared);
        } else {
            kb_set_shared(&node->held, true);
            kb_add_shared(&node->copies, chain->anchor_body != KB_NO_INDEX, shared);
        }
    }
    kb_set_shared(&job->any_rested_chain, any_rested);
}

static inline void add_sums(kb_island_node *to, const kb_island_node *from, bool shared) {
    kb_add_shared(&to->pairs, from->pairs, shared);
    kb_add_shared(&to->copies, from->copies, shared);
    kb_add_shared(&to->statics, from->statics, shared);
    kb_add_shared(&to->chains, from->chains, shared);
    kb_add_shared(&to->segments, from->segments, shared);
    kb_add_shared(&to->joints, from->joints, shared);
    kb_add_shared(&to->bodies, from->bodies, shared);
    kb_add_shared(&to->restless, from->restless, shared);
    kb_set_shared(&to->driven, from->driven);
    kb_set_shared(&to->held, from->held);
    kb_set_shared(&to->has_extra_relax, from->has_extra_relax);
}

// A run is some bodies of one island that a job meets one after another. Its first body has their
// sums, and ends their list, which starts at `last`.
static void end_run(kb_island_node *nodes, kb_island_node *first, uint32_t last, bool shared) {
    kb_island_node *root = &nodes[first->root];
    if (shared) {
        add_sums(root, first, true);
        first->next_body = __atomic_exchange_n(&root->next_body, last, __ATOMIC_RELAXED);
    } else {
        add_sums(root, first, false);
        first->next_body = root->next_body;
        root->next_body = last;
    }
}

// Points each body at its root, and adds it to that root's sums and list. It goes by runs, so that
// the jobs of a large island seldom contend for its root.
static void sum_islands(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_solver *solver = context;
    const bool shared = end - begin < solver->awake.count;
    kb_island_node *nodes = solver->islands.nodes.at, *first = NULL;
    uint32_t last = KB_NO_INDEX;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t body = solver->awake.at[i], root = kb_point_at_root(nodes, body);
        kb_island_node *node = &nodes[body];
        if (root == body)
            continue;
        node->has_extra_relax = node->needs_extra_relax;
        if (first && first->root == root) {
            add_sums(first, node, false);
            node->next_body = last;
        } else {
            if (first)
                end_run(nodes, first, last, shared);
            first = node;
        }
        last = body;
    }
    if (first)
        end_run(nodes, first, last, shared);
}

static void find_islands(finding *job) {
    const kb_step *step = job->step;
    const kb_runtime *runtime = step->runtime;
    const uint32_t awake = (uint32_t)step->solver->awake.count;
    kb_run_on(runtime, awake, BODIES_PER_JOB, reset_nodes, job);
    kb_run_on(runtime, (uint32_t)step->solver->pairs.count, PAIRS_PER_JOB, join_by_pairs, job);
    if (step->solver->joints.slots.used > 0)
        kb_run_on(runtime, awake, BODIES_PER_JOB, join_by_joints, job);
    kb_run_on(step->chains->awake.count > CHAINS_PER_JOB ? runtime : NULL,
              (uint32_t)step->chains->list.count, CHAINS_PER_JOB, join_by_chains, job);
    kb_run_on(runtime, awake, BODIES_PER_JOB, sum_islands, step->solver);
}

// An island that nothing holds is drifting, and sleep would take its momentum.
static bool should_sleep(const kb_island_node *root) {
    return !root->restless && root->held;
}

// A chain with no dynamic end sleeps by itself.
static void put_resting_chains_to_sleep(const kb_step *step) {
    const kb_island_node *nodes = step->solver->islands.nodes.at;
    for (uint32_t i = kb_next_awake_chain(step, 0); i != KB_NO_INDEX;
         i = kb_next_awake_chain(step, i + 1)) {
        const kb_chain *chain = &step->chains->list.at[i];
        uint32_t owner = kb_owner_of_chain(step, chain);
        if (chain->rest_time >= KB_TIME_TO_SLEEP &&
            (owner == KB_NO_INDEX || should_sleep(&nodes[nodes[owner].root])))
            kb_chains_put_to_sleep(step->chains, i, step->bodies->record, owner);
    }
}

static uint32_t select_resting_bodies(const void *context, uint32_t begin, uint32_t end,
                                      uint32_t *selected) {
    const kb_solver *solver = context;
    const kb_island_node *nodes = solver->islands.nodes.at;
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++)
        if (should_sleep(&nodes[nodes[solver->awake.at[i]].root]))
            selected[count++] = solver->awake.at[i];
    return count;
}

static kb_status put_resting_islands_to_sleep(finding *found) {
    const kb_step *step = found->step;
    kb_solver *solver = step->solver;
    const kb_island_node *nodes = solver->islands.nodes.at;
    kb_u32_array *resting = &solver->selected;
    kb_select(step->runtime, found->any_rested_body ? solver->awake.count : 0, BODIES_PER_JOB,
              select_resting_bodies, solver, resting);
    size_t pairs = 0;
    for (size_t i = 0; i < resting->count; i++) {
        const kb_island_node *node = &nodes[resting->at[i]];
        if (node->root != resting->at[i])
            continue;
        pairs += node->pairs;
        found->constraints -= node->pairs + node->joints;
    }
    KB_TRY(kb_reserve_sleeping_pairs(step, pairs));
    if (found->any_rested_chain)
        put_resting_chains_to_sleep(step);
    if (resting->count == 0)
        return KB_OK;
    for (size_t i = 0; i < resting->count; i++)
        kb_put_to_sleep(step, resting->at[i], nodes[resting->at[i]].root);
    kb_set_sleeping_pairs_aside(step);
    return kb_list_awake_bodies(step);
}

typedef struct planning {
    const kb_step *step;
    kb_status status;
} planning;

// The two run side by side, so that each fills the other's waits.
static void plan_the_rest(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    planning *job = context;
    if (begin == 0)
        kb_colour_small_batches(job->step);
    if (end == 2)
        job->status = kb_plan_free_bodies(job->step);
}

kb_status kb_update_islands(const kb_step *step) {
    kb_solver *solver = step->solver;
    if (!kb_is_pending(solver, KB_ISLANDS_STALE | KB_ISLAND_PLAN_LOST))
        return KB_OK;
    KB_TRY(wake_touched_sleepers(step));
    KB_TRY(KB_RESERVE(step->runtime, solver->pairs, 0)); // not NULL, even if there are only joints
    KB_TRY(KB_RESERVE(step->runtime, solver->islands.nodes, step->bodies->count));
    finding found = {.step = step};
    find_islands(&found);
    KB_TRY(put_resting_islands_to_sleep(&found));
    // A copy of the world must not decide these again at a moment when the original does not.
    if (step->refines_substeps && kb_is_pending(solver, KB_ISLANDS_STALE))
        KB_TRY(kb_choose_substep_levels(step));

    kb_raise(solver, KB_FREE_PLAN_STALE);
    KB_TRY(kb_form_batches(step, found.constraints));
    KB_TRY(kb_colour_large_batches(step));
    planning rest = {step, KB_OK};
    kb_run_on(solver->awake.count > BODIES_PER_JOB ? step->runtime : NULL, 2, 1, plan_the_rest,
              &rest);
    KB_TRY(rest.status);
    KB_TRY(kb_reserve_batch_memory(step));
    KB_TRY(KB_RESERVE(step->runtime, solver->events, solver->info.manifolds));
    KB_TRY(kb_reserve_contact_ends(step, 0));
    kb_lower(solver, KB_ISLANDS_STALE | KB_ISLAND_PLAN_LOST);
    return KB_OK;
}
