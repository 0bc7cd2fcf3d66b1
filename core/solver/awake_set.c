#include "solver/awake_set.h"

#include "solver/events.h"

static void set_awake(kb_solver *solver, kb_body_store *bodies, uint32_t body, bool awake) {
    if (awake) {
        bodies->flags[body] |= KB_FLAG_AWAKE;
        kb_bitset_add(&bodies->awake, body);
    } else {
        bodies->flags[body] &= ~(uint32_t)(KB_FLAG_AWAKE | KB_FLAG_IN_ISLAND | KB_FLAG_ROTATING);
        kb_bitset_remove(&bodies->awake, body);
    }
    kb_bitset_add(&bodies->unindexed, body);
    kb_raise(solver, KB_AWAKE_LIST_STALE | KB_ISLANDS_STALE | KB_FREE_PLAN_STALE);
}

kb_status kb_list_awake_bodies(const kb_step *step) {
    if (!kb_is_pending(step->solver, KB_AWAKE_LIST_STALE))
        return KB_OK;
    KB_TRY(kb_bitset_list(step->runtime, &step->bodies->awake, &step->solver->awake));
    kb_lower(step->solver, KB_AWAKE_LIST_STALE);
    return KB_OK;
}

static bool is_asleep(const kb_solver *solver, uint32_t body) {
    return body < solver->colliders.count &&
           (solver->colliders.tag[body].flags & KB_COLLIDER_ASLEEP);
}

// The island's pairs stay where they are until the next kb_restore_woken_pairs, so nothing
// allocates.
static void wake_island(kb_solver *solver, kb_body_store *bodies, uint32_t body, bool disturbed) {
    const kb_collider_store *colliders = &solver->colliders;
    while (is_asleep(solver, body)) {
        colliders->tag[body].flags ^= KB_COLLIDER_ASLEEP | KB_COLLIDER_UNSEARCHED;
        set_awake(solver, bodies, body, true);
        bodies->flags[body] |= disturbed ? KB_FLAG_DISTURBED : 0;
        kb_bitset_add(&solver->woken, body);
        kb_raise(solver, KB_PAIRS_STALE);
        solver->sleeping_count--;
        body = colliders->sleep[body].next_in_island;
    }
}

void kb_wake_touched_island(const kb_step *step, uint32_t body) {
    wake_island(step->solver, step->bodies, body, false);
}

// A body that is not dynamic stays as it is, but the next step checks its tether's max_length.
void kb_wake_idle_body(kb_solver *solver, kb_body_store *bodies, uint32_t body) {
    if (is_asleep(solver, body))
        wake_island(solver, bodies, body, true);
    else
        kb_bitset_add(&solver->edited, body);
}

void kb_note_edit(kb_solver *solver, kb_body_store *bodies, uint32_t body, bool awake) {
    wake_island(solver, bodies, body, true);
    uint32_t entry =
        body < solver->colliders.count ? solver->colliders.sleep[body].first_resting : KB_NO_INDEX;
    for (; entry != KB_NO_INDEX; entry = solver->sleeping_pairs.at[entry].next_resting)
        wake_island(solver, bodies, solver->sleeping_pairs.at[entry].pair.a, true);
    for (uint32_t end = kb_first_joint_end(&solver->joints, body); end != KB_NO_INDEX;
         end = kb_next_joint_end(&solver->joints, end)) {
        uint32_t partner = kb_joint_partner(&solver->joints, end);
        if (partner != KB_NO_INDEX && (bodies->flags[partner] & KB_FLAG_DYNAMIC))
            kb_wake_body(solver, bodies, partner);
    }
    set_awake(solver, bodies, body, awake);
    bodies->flags[body] |= KB_FLAG_DISTURBED;
    kb_bitset_add(&solver->edited, body);
    kb_raise(solver, KB_PAIRS_STALE);
}

// Takes an entry out of the pool, and returns the next one of the same body.
static uint32_t take_entry(kb_solver *solver, uint32_t index) {
    kb_sleeping_pair *pool = solver->sleeping_pairs.at, *entry = &pool[index];
    if (entry->resting) {
        if (entry->next_resting != KB_NO_INDEX)
            pool[entry->next_resting].previous_resting = entry->previous_resting;
        if (entry->previous_resting != KB_NO_INDEX)
            pool[entry->previous_resting].next_resting = entry->next_resting;
        else
            solver->colliders.sleep[entry->pair.b].first_resting = entry->next_resting;
    }
    uint32_t next = entry->next;
    entry->pair.a = KB_NO_INDEX;
    entry->next = solver->first_free_pair;
    solver->first_free_pair = index;
    solver->sleeping_pair_count--;
    return next;
}

static bool comes_before(const kb_contact_pair *first, const kb_contact_pair *second) {
    KB_ASSERT(first->a != second->a || first->b != second->b);
    return first->a != second->a ? first->a < second->a : first->b < second->b;
}

// Each body's sleeping pairs are in order, and the bodies are visited in order, so this is a merge.
kb_status kb_restore_woken_pairs(const kb_step *step) {
    kb_solver *solver = step->solver;
    const kb_bitset *woken = &solver->woken;
    if (woken->count == 0)
        return KB_OK;
    size_t total = solver->pairs.count;
    for (uint32_t i = kb_bitset_next(woken, 0); i != KB_NO_INDEX;
         i = kb_bitset_next(woken, i + 1)) {
        kb_chains_wake_with(step->chains, &step->bodies->record[i]);
        for (uint32_t entry = solver->colliders.sleep[i].first_pair; entry != KB_NO_INDEX;
             entry = solver->sleeping_pairs.at[entry].next)
            total++;
    }
    KB_TRY(KB_RESET(step->runtime, solver->next_pairs, total));

    kb_pair_range old = kb_all_pairs(solver);
    kb_contact_pair *merged = solver->next_pairs.at;
    for (uint32_t i = kb_bitset_next(woken, 0); i != KB_NO_INDEX;
         i = kb_bitset_next(woken, i + 1)) {
        uint32_t *entry = &solver->colliders.sleep[i].first_pair;
        for (; *entry != KB_NO_INDEX; *entry = take_entry(solver, *entry)) {
            const kb_contact_pair *pair = &solver->sleeping_pairs.at[*entry].pair;
            while (old.begin != old.end && comes_before(old.begin, pair))
                *merged++ = *old.begin++;
            *merged++ = *pair;
        }
    }
    while (old.begin != old.end)
        *merged++ = *old.begin++;
    solver->next_pairs.count = total;
    KB_SWAP_ARRAYS(solver->pairs, solver->next_pairs);
    kb_bitset_clear(&solver->woken);
    return KB_OK;
}

kb_status kb_reserve_sleeping_pairs(const kb_step *step, size_t count) {
    return KB_RESERVE(step->runtime, step->solver->sleeping_pairs,
                      step->solver->sleeping_pair_count + count);
}

void kb_put_to_sleep(const kb_step *step, uint32_t body, uint32_t first_of_island) {
    kb_solver *solver = step->solver;
    const kb_collider_store *colliders = &solver->colliders;
    kb_sleep_lists *first = &colliders->sleep[first_of_island];
    colliders->sleep[body].next_in_island = body == first_of_island ? body : first->next_in_island;
    first->next_in_island = body;
    colliders->tag[body].flags =
        (colliders->tag[body].flags & KB_COLLIDER_FAST) | KB_COLLIDER_ASLEEP;
    colliders->start[body].motion = (kb_motion){{0, 0, 0}, {0, 0, 0}};
    kb_put3(step->bodies->velocity, body, kb_v3(0, 0, 0));
    kb_put3(step->bodies->angular_velocity, body, kb_v3(0, 0, 0));
    step->bodies->flags[body] &= ~(uint32_t)(KB_FLAG_FORCED | KB_FLAG_TORQUED);
    set_awake(solver, step->bodies, body, false);
    solver->sleeping_count++;
}

// Returns its index.
static uint32_t add_entry(kb_solver *solver, const kb_contact_pair *pair) {
    uint32_t index = solver->first_free_pair;
    if (solver->sleeping_pair_count++ < solver->sleeping_pairs.count)
        solver->first_free_pair = solver->sleeping_pairs.at[index].next;
    else
        index = (uint32_t)kb_array_push(&solver->sleeping_pairs.raw);
    kb_sleeping_pair *pool = solver->sleeping_pairs.at;
    pool[index] = (kb_sleeping_pair){*pair, KB_NO_INDEX, KB_NO_INDEX, KB_NO_INDEX,
                                     .resting = !solver->colliders.tag[pair->b].dynamic};
    if (pool[index].resting) {
        uint32_t *first = &solver->colliders.sleep[pair->b].first_resting;
        pool[index].next_resting = *first;
        if (*first != KB_NO_INDEX)
            pool[*first].previous_resting = index;
        *first = index;
    }
    return index;
}

// A pair of two idle bodies that is not solved is dropped. Waking either finds it again.
void kb_set_sleeping_pairs_aside(const kb_step *step) {
    kb_solver *solver = step->solver;
    const uint32_t *flags = step->bodies->flags;
    kb_pair_range pairs = kb_all_pairs(solver);
    size_t kept = 0;
    uint32_t last = KB_NO_INDEX;
    kb_end_idle_contacts(step);
    for (const kb_contact_pair *pair = pairs.begin; pair != pairs.end; pair++) {
        if ((flags[pair->a] | flags[pair->b]) & KB_FLAG_AWAKE) {
            pairs.begin[kept++] = *pair;
        } else if (pair->flags & KB_PAIR_SOLVED) {
            uint32_t *first = &solver->colliders.sleep[pair->a].first_pair;
            uint32_t added = add_entry(solver, pair);
            *(*first == KB_NO_INDEX ? first : &solver->sleeping_pairs.at[last].next) = added;
            last = added;
        } else {
            kb_release_pair(solver, pair);
        }
    }
    solver->pairs.count = kept;
}

// A node whose displacement in a substep rounds to nothing keeps some speed, and does not move.
static bool is_node_at_rest(const kb_step *step, uint32_t point) {
    const kb_point_store *points = &step->chains->points;
    for (int axis = 0; axis < 3; axis++) {
        float rounding = FLT_EPSILON * fabsf(points->position[axis][point]) / step->substep.h;
        if (fabsf(points->velocity[axis][point]) >= KB_HANGING_REST_SPEED + rounding)
            return false;
    }
    return true;
}

static bool is_moving_kinematic(const kb_step *step, uint32_t body) {
    return body != KB_NO_INDEX &&
           (step->bodies->flags[body] & (KB_FLAG_AWAKE | KB_FLAG_DYNAMIC)) == KB_FLAG_AWAKE;
}

void kb_time_resting_chains(const kb_step *step) {
    const kb_bitset *awake = &step->chains->awake;
    for (uint32_t i = kb_bitset_next(awake, 0); step->sleeping && i != KB_NO_INDEX;
         i = kb_bitset_next(awake, i + 1)) {
        kb_chain *chain = &step->chains->list.at[i];
        bool resting = !is_moving_kinematic(step, chain->body) &&
                       !is_moving_kinematic(step, chain->anchor_body);
        for (uint32_t node = 1; resting && node < chain->segments; node++)
            resting = is_node_at_rest(step, chain->first + node);
        float before = chain->rest_time;
        chain->rest_time = resting ? before + KB_HANGING_REST_RATE * step->dt : 0;
        if (before < KB_TIME_TO_SLEEP && chain->rest_time >= KB_TIME_TO_SLEEP)
            kb_raise(step->solver, KB_ISLANDS_STALE);
    }
}
