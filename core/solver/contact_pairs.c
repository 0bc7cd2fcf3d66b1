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

// The fat AABBs of some bodies as SoA columns, which are valid until the next call.
static kb_status list_aabbs(const kb_step *step, const kb_u32_array *bodies, float margin,
                            bool dynamic_only, kb_boxes *aabbs) {
    kb_solver *solver = step->solver;
    size_t stride = kb_round_up(bodies->count, KB_BLOCK) | KB_BLOCK;
    KB_TRY(KB_RESERVE(step->runtime, solver->search.aabbs, 6 * stride));
    aabb_job job = {&solver->colliders, bodies->at, margin, dynamic_only, {NULL}, {NULL}};
    aabbs->count = (uint32_t)bodies->count;
    for (size_t axis = 0; axis < 3; axis++) {
        aabbs->low[axis] = job.low[axis] = solver->search.aabbs.at + axis * stride;
        aabbs->high[axis] = job.high[axis] = solver->search.aabbs.at + (3 + axis) * stride;
    }
    kb_run_on(step->runtime, aabbs->count, BODIES_PER_JOB, copy_aabbs, &job);
    return KB_OK;
}

// If the awake bodies have consecutive indices, the store's own columns serve.
static kb_status list_awake_aabbs(const kb_step *step, kb_boxes *aabbs) {
    const kb_solver *solver = step->solver;
    const kb_u32_array *awake = &solver->awake;
    if (awake->count == 0 || awake->at[awake->count - 1] - awake->at[0] >= awake->count)
        return list_aabbs(step, awake, 0, false, aabbs);
    aabbs->count = (uint32_t)awake->count;
    for (size_t axis = 0; axis < 3; axis++) {
        aabbs->low[axis] = solver->colliders.fat_low[axis] + awake->at[0];
        aabbs->high[axis] = solver->colliders.fat_high[axis] + awake->at[0];
    }
    return KB_OK;
}

// Moving kinematic bodies, and static ones that were added or moved since the last step.
static kb_status list_movers(const kb_step *step) {
    kb_solver *solver = step->solver;
    const kb_collider_tag *tags = solver->colliders.tag;
    KB_TRY(KB_RESET(step->runtime, solver->search.movers,
                    solver->awake.count + solver->edited_list.count));
    for (size_t i = 0; i < solver->awake.count; i++)
        if (!tags[solver->awake.at[i]].dynamic)
            KB_PUSH(solver->search.movers) = solver->awake.at[i];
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
    const kb_runtime *runtime;
    findings searches[SEARCHES];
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

// Turns each pair into bodies, with the dynamic one first, or the lower if both are.
static void collect_pairs(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const findings found = *(const findings *)context;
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
        }
        kb_add_pairs(&found.solver->search.body_pairs, firsts, seconds, count);
    }
}

static bool collect_all_pairs(void *context) {
    all_findings *all = context;
    for (findings *found = all->searches; found < all->searches + SEARCHES; found++)
        kb_run_on(all->runtime, (uint32_t)found->pairs.count, 2 * PAIRS_PER_JOB, collect_pairs,
                  found);
    return true;
}

static kb_status find_body_pairs(const kb_step *step, kb_pairs *body_pairs) {
    const kb_runtime *runtime = step->runtime;
    kb_solver *solver = step->solver;
    kb_pair_search *search = &solver->search;
    all_findings all = {runtime,
                        {{solver, {NULL, 0}, solver->awake.at, solver->awake.at, step->bodies},
                         {solver, {NULL, 0}, solver->awake.at, NULL, step->bodies},
                         {solver, {NULL, 0}, NULL, NULL, step->bodies}}};
    kb_boxes aabbs;
    if (!search->broadphase)
        KB_TRY(kb_broadphase_create(runtime, &search->broadphase));
    KB_TRY(list_awake_aabbs(step, &aabbs));
    KB_TRY(kb_broadphase_find_box_pairs(search->broadphase, &aabbs, &all.searches[0].pairs));

    KB_TRY(kb_update_idle_index(step->idle, runtime, step->bodies));
    if (solver->awake.count < step->bodies->count) {
        KB_TRY(list_aabbs(step, &solver->awake, IDLE_MARGIN, true, &aabbs));
        KB_TRY(kb_find_idle_bodies(&search->near_awake, runtime, step->idle,
                                   KB_STATIC_BODIES | KB_SLEEPING_BODIES, &aabbs,
                                   &all.searches[1].pairs));
    }
    if (solver->sleeping_count > 0) {
        KB_TRY(list_movers(step));
        KB_TRY(list_aabbs(step, &search->movers, KB_CONTACT_MARGIN + KB_TOUCH_DISTANCE, false,
                          &aabbs));
        KB_TRY(kb_find_idle_bodies(&search->near_movers, runtime, step->idle, KB_SLEEPING_BODIES,
                                   &aabbs, &all.searches[2].pairs));
        all.searches[2].a_list = search->movers.at;
    }
    uint32_t limit = step->bodies->count;
    return kb_collect_pairs(&search->body_pairs, runtime, limit, limit, collect_all_pairs, &all,
                            body_pairs);
}

kb_status kb_update_contact_pairs(const kb_step *step) {
    kb_solver *solver = step->solver;
    const kb_runtime *runtime = step->runtime;
    if (!kb_is_pending(solver, KB_PAIRS_STALE))
        return KB_OK;
    KB_TRY(kb_restore_woken_pairs(step));
    kb_pairs body_pairs;
    size_t count;
    KB_TRY(find_body_pairs(step, &body_pairs));
    KB_TRY(kb_find_children(step, body_pairs, &count));
    size_t manifolds = count + solver->sleeping_pair_count;
    if (manifolds > KB_MAX_CONTACT_PAIRS)
        return KB_OVER_LIMIT;
    KB_TRY(KB_RESERVE(runtime, solver->pairs, count)); // the two lists take turns
    KB_TRY(KB_RESET(runtime, solver->next_pairs, count));
    KB_TRY(KB_RESERVE(runtime, solver->free_manifolds, manifolds));
    KB_TRY(KB_RESERVE(runtime, solver->manifolds, manifolds));
    KB_TRY(kb_reserve_contact_ends(step, solver->ended.count));

    kb_merge_pairs(step, body_pairs, count);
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
