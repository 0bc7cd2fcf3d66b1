// Each job takes a slice of the awake bodies, and links the islands whose roots are there into
// groups. One thread then joins the groups into batches, so its work follows the number of batches
// and not of bodies. It changes no result which islands share a batch. So the more workers there
// are, the smaller the batches can be made.
#include "solver/batches.h"

#include "solver/joint_graph.h"
#include "solver/slices.h"

#include <string.h>

#define MOST_BATCH_COST 384U // in pairs; such a batch fits an L2 cache
#define LEAST_BATCH_COST 64U // below this, most lanes of its blocks would be empty
// Few of a batch's pairs have extra colours, so those take more islands to fill a block. They then
// take about this many times as long for their cost.
#define LEAST_EXTRA_RELAX_COST 96U
#define EXTRA_RELAX_WEIGHT 3U
#define BODIES_PER_STRAGGLER 32U
#define BODIES_PER_SLICE 256U // at least
#define SLOTS_PER_JOB 1024U
#define CHAINS_PER_SLICE 512U // at least

// Islands share a batch only with their own kind and substep level. Those that need extra relax
// are kept apart, so that their constraints fill the blocks that are relaxed many times.
typedef enum island_kind {
    ORDINARY,
    EXTRA_RELAX,
    LARGE,
    KINDS
} island_kind;

typedef struct grouping {
    const kb_step *step;
    uint32_t batch_costs[KINDS], slices;
    atomic_uint group_count;
    uint32_t *first_groups; // of each slice
} grouping;

// The groups of one slice.
typedef struct open_groups {
    kb_island_group *filling[KINDS][KB_SUBSTEP_LEVELS];
    uint32_t *link; // that will name its next group
} open_groups;

uint32_t kb_owner_of_chain(const kb_step *step, const kb_chain *chain) {
    if (kb_is_dynamic_body(step, chain->body))
        return chain->body;
    return kb_is_dynamic_body(step, chain->anchor_body) ? chain->anchor_body : KB_NO_INDEX;
}

static island_kind kind_of(const kb_island_node *root) {
    if (kb_is_large_island(root))
        return LARGE;
    return root->needs_extra_relax || root->has_extra_relax ? EXTRA_RELAX : ORDINARY;
}

static uint32_t level_of(const kb_step *step, uint32_t body) {
    return step->refines_substeps ? step->solver->colliders.start[body].substep_level : 0;
}

static void add_to_group(grouping *job, open_groups *open, uint32_t body) {
    const kb_island_plan *plan = &job->step->solver->islands;
    kb_island_node *root = &plan->nodes.at[body];
    const island_kind kind = kind_of(root);
    const uint32_t level = level_of(job->step, body);
    kb_island_group *group = open->filling[kind][level];
    if (!group || group->cost >= job->batch_costs[kind]) {
        *open->link = atomic_fetch_add_explicit(&job->group_count, 1, memory_order_relaxed);
        KB_ASSERT(*open->link < plan->groups.capacity);
        group = open->filling[kind][level] = &plan->groups.at[*open->link];
        *group = (kb_island_group){
            .last_root = KB_NO_INDEX, .kind = (uint8_t)kind, .substep_level = (uint8_t)level};
        open->link = &group->next;
    }
    root->group = (uint32_t)(group - plan->groups.at);
    root->previous_root = group->last_root;
    group->last_root = body;
    group->islands++;
    group->cost += kb_island_cost(root);
    group->bodies += root->bodies;
    group->copies += root->copies;
    group->statics += root->statics;
    group->pairs += root->pairs;
    group->joints += root->joints;
    group->chains += root->chains;
}

// In a heap of thousands, some box is always rocking or creeping. Once nearly all of an island
// rests, its boxes may move faster and still count as resting.
static bool is_settled_heap(const kb_island_node *root) {
    return root->bodies >= BODIES_PER_STRAGGLER &&
           root->restless <= root->bodies / BODIES_PER_STRAGGLER;
}

static void group_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    grouping *job = context;
    const kb_solver *solver = job->step->solver;
    const kb_island_node *nodes = solver->islands.nodes.at;
    uint32_t *flags = job->step->bodies->flags;
    // A copy of the world must not decide this again at a moment when the original does not.
    const bool marks_heaps = job->step->sleeping && kb_is_pending(solver, KB_ISLANDS_STALE);
    for (uint32_t slice = begin; slice < end; slice++) {
        open_groups open = {.link = &job->first_groups[slice]};
        const uint32_t last = kb_slice_start(solver->awake.count, slice + 1, job->slices);
        for (uint32_t i = kb_slice_start(solver->awake.count, slice, job->slices); i < last; i++) {
            const uint32_t body = solver->awake.at[i];
            const kb_island_node *root = &nodes[nodes[body].root];
            kb_body_start *start = &solver->colliders.start[body];
            if (marks_heaps)
                start->in_settled_heap = is_settled_heap(root);
            if (solver->joints.slots.count > 0)
                start->hangs_on_joints = root->joints > 0 && root->pairs == 0;
            flags[body] &= ~(uint32_t)KB_FLAG_IN_ISLAND;
            if (!kb_has_constraints(root))
                continue;
            flags[body] |= KB_FLAG_IN_ISLAND;
            if (root == &nodes[body])
                add_to_group(job, &open, body);
        }
        *open.link = KB_NO_INDEX;
    }
}

// The starts of its colours are left to the job that colours it.
static uint32_t open_batch(kb_island_plan *plan, uint32_t level) {
    kb_island_batch *batch = &KB_PUSH(plan->batches);
    memset(batch, 0, offsetof(kb_island_batch, colour_starts));
    batch->substep_level = level;
    batch->last_group = KB_NO_INDEX;
    return (uint32_t)plan->batches.count - 1;
}

// `filling` is the small batch that groups of this kind and level last went to, or 0.
static uint32_t choose_batch(const grouping *job, const kb_island_group *group, uint32_t *filling) {
    kb_island_plan *plan = &job->step->solver->islands;
    if (group->kind == LARGE)
        return group->substep_level;
    const uint32_t full = job->batch_costs[group->kind];
    if (group->cost >= full)
        return open_batch(plan, group->substep_level);
    if (*filling == 0 || plan->batches.at[*filling].cost + group->cost / 2 > full)
        *filling = open_batch(plan, group->substep_level);
    return *filling;
}

static void add_to_batch(kb_solver *solver, uint32_t index) {
    kb_island_group *group = &solver->islands.groups.at[index];
    kb_island_batch *batch = &solver->islands.batches.at[group->batch];
    group->previous_in_batch = batch->last_group;
    batch->last_group = index;
    batch->cost += group->cost;
    batch->bodies += group->bodies;
    batch->copies += group->copies;
    batch->statics += group->statics;
    batch->pairs += group->pairs;
    batch->joints += group->joints;
    batch->chains += group->chains;
    solver->info.islands += group->islands;
    solver->info.manifolds += group->pairs;
}

// The batches with extra relax may take far longer than their cost says. They go first, so that
// none is left to hold up the other workers at the end.
static void join_groups(const grouping *job) {
    kb_solver *solver = job->step->solver;
    kb_island_plan *plan = &solver->islands;
    uint32_t filling[KINDS][KB_SUBSTEP_LEVELS] = {{0}};
    for (uint32_t level = 0; level < KB_SUBSTEP_LEVELS; level++)
        open_batch(plan, level);
    solver->info = (kb_contact_info){.sleeping = solver->sleeping_count};
    for (int turn = 0; turn < 2; turn++) {
        for (uint32_t slice = 0; slice < job->slices; slice++) {
            for (uint32_t i = job->first_groups[slice]; i != KB_NO_INDEX;
                 i = plan->groups.at[i].next) {
                kb_island_group *group = &plan->groups.at[i];
                if ((group->kind == EXTRA_RELAX) != (turn == 0))
                    continue;
                group->batch =
                    choose_batch(job, group, &filling[group->kind][group->substep_level]);
                add_to_batch(solver, i);
            }
        }
    }
}

// However they are coloured. Each colour may leave its last block part empty.
static uint32_t most_blocks(uint32_t constraints) {
    return kb_min_u32(constraints, constraints / KB_BLOCK + KB_COLOURS + 1);
}

static kb_status lay_out_batches(const kb_step *step) {
    kb_island_plan *plan = &step->solver->islands;
    size_t slots = 0, chains = 0, blocks = 0, joint_blocks = 0;
    for (size_t i = 0; i < plan->batches.count; i++) {
        kb_island_batch *batch = &plan->batches.at[i];
        if (kb_all_slots(batch) > INT32_MAX / KB_FLOATS_IN(kb_solver_body))
            return KB_OVER_LIMIT;
        batch->first_slot = (uint32_t)slots;
        batch->first_chain = (uint32_t)chains;
        batch->first_block = (uint32_t)blocks;
        batch->first_joint_block = (uint32_t)joint_blocks;
        slots += kb_moving_slots(batch);
        chains += batch->chains;
        blocks += most_blocks(batch->pairs);
        joint_blocks += most_blocks(batch->joints);
        batch->chains = 0; // counted again as they are listed
    }
    KB_TRY(KB_RESERVE(step->runtime, plan->slots, slots));
    KB_TRY(KB_RESET(step->runtime, plan->chains, chains));
    plan->chains.count = chains;
    if (joint_blocks > 0)
        KB_TRY(KB_RESERVE(step->runtime, plan->joint_blocks, joint_blocks));
    return KB_RESERVE(step->runtime, plan->blocks, blocks);
}

static uint32_t select_island_chains(const void *context, uint32_t begin, uint32_t end,
                                     uint32_t *selected) {
    const kb_step *step = context;
    uint32_t count = 0;
    for (uint32_t i = kb_next_awake_chain(step, begin); i < end;
         i = kb_next_awake_chain(step, i + 1)) {
        const uint32_t owner = kb_owner_of_chain(step, &step->chains->list.at[i]);
        if (owner != KB_NO_INDEX && (step->bodies->flags[owner] & KB_FLAG_IN_ISLAND))
            selected[count++] = i;
    }
    return count;
}

static void list_chains(const kb_step *step) {
    const kb_island_plan *plan = &step->solver->islands;
    kb_u32_array *selected = &step->solver->selected;
    kb_select(step->runtime, step->chains->list.count, CHAINS_PER_SLICE, select_island_chains, step,
              selected);
    for (size_t i = 0; i < selected->count; i++) {
        const kb_chain *chain = &step->chains->list.at[selected->at[i]];
        const uint32_t root = plan->nodes.at[kb_owner_of_chain(step, chain)].root;
        kb_island_batch *batch =
            &plan->batches.at[plan->groups.at[plan->nodes.at[root].group].batch];
        plan->chains.at[batch->first_chain + batch->chains++] =
            (kb_chain_ends){selected->at[i], chain->body, chain->anchor_body};
    }
}

static uint32_t batch_cost(const kb_runtime *runtime, uint32_t total, uint32_t least) {
    const uint32_t workers = runtime->scheduler.workers;
    const uint32_t share = workers > 1 ? total / (KB_JOBS_PER_WORKER * workers) : MOST_BATCH_COST;
    return kb_min_u32(kb_max_u32(share, least), MOST_BATCH_COST);
}

kb_status kb_form_batches(const kb_step *step, uint32_t cost) {
    kb_solver *solver = step->solver;
    kb_island_plan *plan = &solver->islands;
    uint32_t first_groups[KB_MAX_SLICES];
    grouping job = {.step = step,
                    .slices = kb_slice_count(step->runtime, solver->awake.count, BODIES_PER_SLICE),
                    .first_groups = first_groups};
    const uint32_t ordinary = batch_cost(step->runtime, cost, LEAST_BATCH_COST);
    const uint32_t extra =
        batch_cost(step->runtime, cost / EXTRA_RELAX_WEIGHT, LEAST_EXTRA_RELAX_COST);
    job.batch_costs[ORDINARY] = job.batch_costs[LARGE] = ordinary;
    job.batch_costs[EXTRA_RELAX] = extra;
    const size_t most_cost = solver->pairs.count + solver->joints.slots.used +
                             step->chains->point_count / KB_SEGMENTS_PER_PAIR;
    const size_t unfilled =
        (size_t)job.slices * KINDS * (step->refines_substeps ? KB_SUBSTEP_LEVELS : 1);
    KB_TRY(KB_RESERVE(step->runtime, plan->groups,
                      most_cost / kb_min_u32(ordinary, extra) + unfilled));
    kb_run_on(step->runtime, job.slices, 1, group_slices, &job);
    KB_TRY(
        KB_RESET(step->runtime, plan->batches, atomic_load(&job.group_count) + KB_SUBSTEP_LEVELS));
    join_groups(&job);
    KB_TRY(lay_out_batches(step));
    if (plan->chains.count > 0)
        list_chains(step);
    return KB_OK;
}

// Shellsort (Shell, 1959), with Knuth's gaps. Jobs link an island's bodies in the order that they
// happen to run, but most islands are short or in order already.
static void sort_bodies(uint32_t *bodies, uint32_t count) {
    uint32_t gap = 1;
    while (gap < count / 9)
        gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
        for (uint32_t i = gap; i < count; i++) {
            uint32_t body = bodies[i], to = i;
            for (; to >= gap && bodies[to - gap] > body; to -= gap)
                bodies[to] = bodies[to - gap];
            bodies[to] = body;
        }
    }
}

// Returns the batch's slots.
static uint32_t *clear_other_slots(const kb_island_plan *plan, const kb_island_batch *batch) {
    uint32_t *slots = plan->slots.at + batch->first_slot;
    slots[0] = KB_NO_INDEX;
    memset(slots + 1 + batch->bodies, 0xFF,
           (kb_moving_slots(batch) - 1 - batch->bodies) * sizeof *slots);
    return slots;
}

// All three lists run backward, so the slots are filled from the last.
void kb_list_small_batch(const kb_step *step, const kb_island_batch *batch) {
    const kb_island_plan *plan = &step->solver->islands;
    kb_island_node *nodes = plan->nodes.at;
    uint32_t *slots = clear_other_slots(plan, batch), *first = slots + 1 + batch->bodies;
    for (uint32_t group = batch->last_group; group != KB_NO_INDEX;
         group = plan->groups.at[group].previous_in_batch) {
        for (uint32_t root = plan->groups.at[group].last_root; root != KB_NO_INDEX;
             root = nodes[root].previous_root) {
            for (uint32_t body = nodes[root].next_body; body != KB_NO_INDEX;
                 body = nodes[body].next_body)
                *--first = body;
            if (nodes[root].bodies > 2)
                sort_bodies(first, nodes[root].bodies - 1);
            *--first = root;
        }
    }
    KB_ASSERT(first == slots + 1);
    for (uint32_t slot = 1; slot <= batch->bodies; slot++)
        nodes[slots[slot]].slot = slot;
}

typedef struct large_batch {
    const kb_step *step;
    const kb_island_batch *batch;
} large_batch;

static uint32_t select_bodies(const void *context, uint32_t begin, uint32_t end,
                              uint32_t *selected) {
    const large_batch *job = context;
    const kb_solver *solver = job->step->solver;
    const kb_island_node *nodes = solver->islands.nodes.at;
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t body = solver->awake.at[i], root = nodes[body].root;
        if (kb_has_constraints(&nodes[root]) && kb_is_large_island(&nodes[root]) &&
            level_of(job->step, root) == job->batch->substep_level)
            selected[count++] = body;
    }
    return count;
}

static void give_slots(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const large_batch *job = context;
    const kb_solver *solver = job->step->solver;
    uint32_t *slots = solver->islands.slots.at + job->batch->first_slot;
    for (uint32_t slot = 1 + begin; slot <= end; slot++) {
        slots[slot] = solver->selected.at[slot - 1];
        solver->islands.nodes.at[slots[slot]].slot = slot;
    }
}

void kb_list_large_batch(const kb_step *step, const kb_island_batch *batch) {
    kb_solver *solver = step->solver;
    large_batch job = {step, batch};
    clear_other_slots(&solver->islands, batch);
    kb_select(step->runtime, solver->awake.count, BODIES_PER_SLICE, select_bodies, &job,
              &solver->selected);
    KB_ASSERT(solver->selected.count == batch->bodies);
    kb_run_on(step->runtime, batch->bodies, SLOTS_PER_JOB, give_slots, &job);
}
