// The list of contact pairs. It is searched for again only when some fat AABB has changed, and only
// from the bodies that move:
//
//     awake and awake               grid sweep-and-prune over the awake set
//     awake dynamic and idle        a query of the idle bodies' BVHs
//     moving non-dynamic, sleeping  a query of the sleepers' BVH
//
// So two idle bodies are never paired. The midphase then divides a pair with a mesh or a compound.
// Last, pair_merge.c gives each lasting pair its old manifold.
#include "solver/awake_set.h"
#include "solver/events.h"
#include "solver/midphase.h"
#include "solver/moving_meshes.h"
#include "solver/pair_merge.h"

#define PAIRS_PER_JOB 512U
#define COLLISIONS_PER_JOB 128U // pairs
#define BODIES_PER_JOB 1024U

// The idle index holds tight AABBs, so a query adds the idle body's part of the margin, and the
// most by which its cached pose may be off.
#define IDLE_MARGIN (KB_CONTACT_MARGIN / 2 + KB_TOUCH_DISTANCE)

typedef struct aabb_job {
    const kb_collider_store *colliders;
    const uint32_t *bodies;
    float margin;
    bool dynamic_only; // the others get an empty AABB
    float *low[3], *high[3];
} aabb_job;

static inline void copy_column(float *restrict to, const float *restrict from, uint32_t count,
                               float margin) {
    for (uint32_t i = 0; i < count; i++)
        to[i] = from[i] + margin;
}

// Bodies often have consecutive indices, and a whole block of those is copied by column.
static void copy_aabbs(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const aabb_job job = *(const aabb_job *)context;
    const kb_collider_store from = *job.colliders;
    const kb_vec3 margin = {job.margin, job.margin, job.margin};
    for (uint32_t first = begin; first < end; first += KB_BLOCK) {
        uint32_t count = kb_min_u32(KB_BLOCK, end - first), body = job.bodies[first];
        uint32_t gaps = KB_BLOCK - count;
        for (uint32_t i = 0; count == KB_BLOCK && i < KB_BLOCK; i++)
            gaps |= job.bodies[first + i] - (body + i);
        for (int axis = 0; !gaps && axis < 3; axis++) {
            copy_column(job.low[axis] + first, from.fat_low[axis] + body, KB_BLOCK, -job.margin);
            copy_column(job.high[axis] + first, from.fat_high[axis] + body, KB_BLOCK, job.margin);
        }
        for (uint32_t i = first; gaps && i < first + count; i++) {
            kb_fat_aabb fat = kb_fat_aabb_of(&from, job.bodies[i]);
            kb_put3(job.low, i, kb_sub(fat.low, margin));
            kb_put3(job.high, i, kb_add(fat.high, margin));
        }
    }
    for (uint32_t i = begin; job.dynamic_only && i < end; i++)
        if (!from.tag[job.bodies[i]].dynamic)
            job.low[0][i] = INFINITY;
}

// The fat AABBs of some bodies as SoA columns, in `memory`.
static kb_status list_aabbs(const kb_step *step, const kb_u32_array *bodies, float margin,
                            bool dynamic_only, kb_float_array *memory, kb_boxes *aabbs) {
    kb_solver *solver = step->solver;
    size_t stride = kb_round_up(bodies->count, KB_BLOCK) | KB_BLOCK;
    KB_TRY(KB_RESERVE(step->runtime, *memory, 6 * stride));
    aabb_job job = {&solver->colliders, bodies->at, margin, dynamic_only, {NULL}, {NULL}};
    aabbs->count = (uint32_t)bodies->count;
    for (size_t axis = 0; axis < 3; axis++) {
        aabbs->low[axis] = job.low[axis] = memory->at + axis * stride;
        aabbs->high[axis] = job.high[axis] = memory->at + (3 + axis) * stride;
    }
    kb_run_on(step->runtime, aabbs->count, BODIES_PER_JOB, copy_aabbs, &job);
    return KB_OK;
}

// If the awake bodies have consecutive indices, the store's own columns serve.
static kb_status list_awake_aabbs(const kb_step *step, kb_boxes *aabbs) {
    const kb_solver *solver = step->solver;
    const kb_u32_array *awake = &solver->awake;
    if (awake->count == 0 || awake->at[awake->count - 1] - awake->at[0] >= awake->count)
        return list_aabbs(step, awake, 0, false, &step->solver->search.aabbs, aabbs);
    aabbs->count = (uint32_t)awake->count;
    for (size_t axis = 0; axis < 3; axis++) {
        aabbs->low[axis] = solver->colliders.fat_low[axis] + awake->at[0];
        aabbs->high[axis] = solver->colliders.fat_high[axis] + awake->at[0];
    }
    return KB_OK;
}

static uint32_t select_kinematic_bodies(const void *context, uint32_t begin, uint32_t end,
                                        uint32_t *selected) {
    const kb_solver *solver = context;
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++)
        if (!solver->colliders.tag[solver->awake.at[i]].dynamic)
            selected[count++] = solver->awake.at[i];
    return count;
}

// Moving kinematic bodies, and static ones that were added or moved since the last step.
static kb_status list_movers(const kb_step *step) {
    kb_solver *solver = step->solver;
    const kb_collider_tag *tags = solver->colliders.tag;
    KB_TRY(KB_RESET(step->runtime, solver->search.movers,
                    solver->awake.count + solver->edited_list.count));
    kb_select(step->runtime, solver->awake.count, 4 * BODIES_PER_JOB, select_kinematic_bodies,
              solver, &solver->search.movers);
    for (size_t i = 0; i < solver->edited_list.count; i++) {
        uint32_t body = solver->edited_list.at[i];
        if ((tags[body].flags & KB_COLLIDER_DISTURBS) &&
            !(step->bodies->flags[body] & KB_FLAG_AWAKE))
            KB_PUSH(solver->search.movers) = body;
    }
    return KB_OK;
}

// What one search found. Where a list is given, the number on that side is an index into it.
typedef struct findings {
    kb_solver *solver;
    kb_pairs pairs;
    const uint32_t *a_list, *b_list;
    const kb_body_store *bodies;
} findings;

enum {
    SEARCHES = 3
};

typedef struct all_findings {
    const kb_step *step;
    findings searches[SEARCHES];
    kb_status status[2]; // of the search among the awake bodies, and of the other two
    bool any_parents;
} all_findings;

// Whether a sensor, a filter or a joint forbids the pair, or another search has it. The index of
// idle bodies also holds the meshes that move, whose pairs the awake set has given.
static bool is_left_out(const findings *found, uint32_t a, uint32_t b) {
    const kb_body_store *bodies = found->bodies;
    const kb_joint_store *joints = &found->solver->joints;
    const bool from_index = found->a_list == found->solver->awake.at && !found->b_list;
    return ((bodies->flags[a] | bodies->flags[b]) & KB_FLAG_SENSOR) ||
           (from_index && kb_is_moving_mesh(bodies->flags[b])) ||
           kb_is_filtered_out(bodies, a, b) ||
           (joints->slots.used > 0 && kb_joint_stops_contacts(joints, a, b));
}

// Turns each pair into bodies, with the dynamic one first, or the lower if both are. Returns
// a bit for each of their shapes.
static uint32_t collect_pairs(findings found, uint32_t begin, uint32_t end) {
    uint32_t shapes = 0;
    const kb_collider_tag *tags = found.solver->colliders.tag;
    const bool leaves_out =
        found.solver->joints.slots.used > 0 ||
        (found.bodies->used_flags & (KB_FLAG_FILTERED | KB_FLAG_SENSOR | KB_FLAG_KINEMATIC_MESH));
    while (begin < end) {
        uint32_t firsts[PAIRS_PER_JOB], seconds[PAIRS_PER_JOB], count = 0;
        for (; begin < end && count < PAIRS_PER_JOB; begin++) {
            kb_pair pair = found.pairs.pairs[begin];
            uint32_t a = found.a_list[pair.a], b = found.b_list ? found.b_list[pair.b] : pair.b;
            bool swap = tags[b].dynamic & (!tags[a].dynamic | (b < a));
            firsts[count] = swap ? b : a;
            seconds[count] = swap ? a : b;
            bool wanted = tags[a].dynamic | tags[b].dynamic;
            if (leaves_out && wanted)
                wanted = !is_left_out(&found, firsts[count], seconds[count]);
            count += wanted;
            shapes |= 1U << tags[a].shape | 1U << tags[b].shape;
        }
        kb_add_pairs(&found.solver->search.body_pairs, firsts, seconds, count);
    }
    return shapes;
}

// The range is of the three searches' pairs, one after another.
static void collect_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    all_findings *all = context;
    uint32_t shapes = 0;
    for (const findings *found = all->searches; found < all->searches + SEARCHES; found++) {
        const uint32_t count = (uint32_t)found->pairs.count;
        shapes |= collect_pairs(*found, begin, kb_min_u32(end, count));
        begin -= kb_min_u32(begin, count);
        end -= kb_min_u32(end, count);
    }
    kb_set_shared(&all->any_parents, shapes & KB_SHAPES_WITH_CHILDREN);
}

static uint64_t count_findings(const all_findings *all) {
    uint64_t count = 0;
    for (int i = 0; i < SEARCHES; i++)
        count += all->searches[i].pairs.count;
    return count;
}

static bool collect_all_pairs(void *context) {
    const all_findings *all = context;
    kb_run_on(all->step->runtime, (uint32_t)count_findings(all), PAIRS_PER_JOB, collect_range,
              context);
    return true;
}

static kb_status search_awake_bodies(all_findings *all) {
    kb_pair_search *search = &all->step->solver->search;
    kb_boxes aabbs;
    if (!search->broadphase)
        KB_TRY(kb_broadphase_create(all->step->runtime, &search->broadphase));
    KB_TRY(list_awake_aabbs(all->step, &aabbs));
    return kb_broadphase_find_box_pairs(search->broadphase, &aabbs, &all->searches[0].pairs);
}

static kb_status search_idle_bodies(all_findings *all) {
    const kb_step *step = all->step;
    kb_solver *solver = step->solver;
    kb_pair_search *search = &solver->search;
    kb_boxes aabbs;
    KB_TRY(kb_update_idle_index(step->idle, step->runtime, step->bodies));
    if (solver->awake.count < step->bodies->count) {
        KB_TRY(list_aabbs(step, &solver->awake, IDLE_MARGIN, true, &search->idle_aabbs, &aabbs));
        KB_TRY(kb_find_idle_bodies(&search->near_awake, step->runtime, step->idle,
                                   KB_STATIC_BODIES | KB_SLEEPING_BODIES, &aabbs,
                                   &all->searches[1].pairs));
    }
    if (solver->sleeping_count == 0)
        return KB_OK;
    KB_TRY(list_movers(step));
    KB_TRY(list_aabbs(step, &search->movers, KB_CONTACT_MARGIN + KB_TOUCH_DISTANCE, false,
                      &search->idle_aabbs, &aabbs));
    all->searches[2].a_list = search->movers.at;
    return kb_find_idle_bodies(&search->near_movers, step->runtime, step->idle, KB_SLEEPING_BODIES,
                               &aabbs, &all->searches[2].pairs);
}

// The two run side by side, so that each fills the other's waits.
static void run_searches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    all_findings *all = context;
    for (uint32_t i = begin; i < end; i++)
        all->status[i] = i == 0 ? search_awake_bodies(all) : search_idle_bodies(all);
}

static kb_status find_body_pairs(const kb_step *step, kb_found_pairs *found) {
    kb_solver *solver = step->solver;
    all_findings all = {
        .step = step,
        .searches = {{solver, {NULL, 0}, solver->awake.at, solver->awake.at, step->bodies},
                     {solver, {NULL, 0}, solver->awake.at, NULL, step->bodies},
                     {solver, {NULL, 0}, NULL, NULL, step->bodies}}};
    kb_run_on(step->runtime, 2, 1, run_searches, &all);
    KB_TRY(all.status[0]);
    KB_TRY(all.status[1]);
    if (count_findings(&all) > UINT32_MAX)
        return KB_OVER_LIMIT;
    const uint32_t limit = step->bodies->count;
    KB_TRY(kb_collect_pairs(&solver->search.body_pairs, step->runtime, limit, limit,
                            collect_all_pairs, &all, &found->bodies));
    found->any_parents = all.any_parents;
    return KB_OK;
}

kb_status kb_update_contact_pairs(const kb_step *step) {
    kb_solver *solver = step->solver;
    const kb_runtime *runtime = step->runtime;
    if (!kb_is_pending(solver, KB_PAIRS_STALE))
        return KB_OK;
    KB_TRY(kb_restore_woken_pairs(step));
    kb_found_pairs found;
    KB_TRY(find_body_pairs(step, &found));
    KB_TRY(kb_find_children(step, &found));
    const size_t count = found.total, manifolds = count + solver->sleeping_pair_count;
    if (manifolds > KB_MAX_CONTACT_PAIRS)
        return KB_OVER_LIMIT;
    KB_TRY(KB_RESERVE(runtime, solver->pairs, count)); // the two lists take turns
    KB_TRY(KB_RESET(runtime, solver->next_pairs, count));
    KB_TRY(KB_RESERVE(runtime, solver->free_manifolds, manifolds));
    KB_TRY(KB_RESERVE(runtime, solver->manifolds, manifolds));
    KB_TRY(kb_reserve_contact_ends(step, solver->ended.count));
    KB_TRY(KB_RESET(runtime, solver->selected, kb_max_u32(count, solver->awake.count)));

    kb_merge_pairs(step, &found);
    for (size_t i = 0; i < solver->edited_list.count; i++)
        solver->colliders.tag[solver->edited_list.at[i]].flags &=
            (uint8_t) ~(KB_COLLIDER_REPLACED | KB_COLLIDER_RETYPED);
    kb_lower(solver, KB_PAIRS_STALE | KB_PAIRS_MISSING);
    return KB_OK;
}

static void collide_range(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    kb_solver *solver = step->solver;
    const kb_collider_store *colliders = &solver->colliders;
    const kb_narrowphase narrowphase = {
        step->runtime->isa,     colliders->collider,        colliders->tag,
        step->bodies->geometry, colliders->rotation_vector, step->idle,
        solver->manifolds.at};
    kb_pair_range pairs = kb_pairs_for_job(solver, begin, end);
    bool changed = kb_update_manifolds(&narrowphase, pairs);
    // A body cannot rest on something that moves.
    for (const kb_contact_pair *pair = pairs.begin; step->sleeping && pair < pairs.end; pair++)
        if ((colliders->tag[pair->b].flags & KB_COLLIDER_DISTURBS) &&
            (pair->flags & KB_PAIR_SOLVED))
            colliders->start[pair->a].rest_time = 0;
    kb_raise(solver, changed ? KB_ISLANDS_STALE | KB_CONTACTS_CHANGED : 0);
}

void kb_collide_pairs(const kb_step *step) {
    kb_run_on(step->runtime, (uint32_t)step->solver->pairs.count, COLLISIONS_PER_JOB, collide_range,
              (void *)step);
}
