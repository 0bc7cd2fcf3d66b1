#include "solver/awake_set.h"

#include "solver/events.h"
#include "solver/slices.h"

#define PAIRS_PER_JOB 1024U
#define CHAINS_PER_JOB 128U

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

// The number of woken pairs that come before one of the awake list, which may be its end.
static size_t woken_before(const kb_solver *solver, uint32_t index) {
    size_t low = 0, high = solver->woken_pairs.count;
    if (index == solver->pairs.count)
        return high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (comes_before(&solver->woken_pairs.at[middle], &solver->pairs.at[index]))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Merges a part of the awake list with the woken pairs that fall in it.
static void insert_woken_pairs(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_solver *solver = context;
    const size_t first = begin > 0 ? woken_before(solver, begin) : 0;
    const size_t last = woken_before(solver, end);
    kb_contact_pair *merged = solver->next_pairs.at + begin + first;
    for (size_t i = first; i < last; i++) {
        const kb_contact_pair *pair = &solver->woken_pairs.at[i];
        while (begin < end && comes_before(&solver->pairs.at[begin], pair))
            *merged++ = solver->pairs.at[begin++];
        *merged++ = *pair;
    }
    while (begin < end)
        *merged++ = solver->pairs.at[begin++];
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
    KB_TRY(KB_RESET(step->runtime, solver->woken_pairs, total - solver->pairs.count));
    KB_TRY(KB_RESET(step->runtime, solver->next_pairs, total));
    KB_TRY(KB_RESET(step->runtime, solver->selected, total));

    for (uint32_t i = kb_bitset_next(woken, 0); i != KB_NO_INDEX;
         i = kb_bitset_next(woken, i + 1)) {
        uint32_t *entry = &solver->colliders.sleep[i].first_pair;
        for (; *entry != KB_NO_INDEX; *entry = take_entry(solver, *entry))
            KB_PUSH(solver->woken_pairs) = solver->sleeping_pairs.at[*entry].pair;
    }
    if (solver->pairs.count > PAIRS_PER_JOB)
        kb_run(step->runtime, (uint32_t)solver->pairs.count, PAIRS_PER_JOB, insert_woken_pairs,
               solver);
    else // even if there are none
        insert_woken_pairs(solver, 0, (uint32_t)solver->pairs.count, 0);
    solver->next_pairs.count = total;
    KB_SWAP_ARRAYS(solver->pairs, solver->next_pairs);
    kb_bitset_clear(&solver->woken);
    return KB_OK;
}

kb_status kb_reserve_sleeping_pairs(const kb_step *step, size_t count) {
    kb_solver *solver = step->solver;
    KB_TRY(KB_RESET(step->runtime, solver->next_pairs, solver->pairs.count));
    return KB_RESERVE(step->runtime, solver->sleeping_pairs, solver->sleeping_pair_count + count);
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

static uint32_t select_idle_pairs(const void *context, uint32_t begin, uint32_t end,
                                  uint32_t *selected) {
    const kb_step *step = context;
    const kb_contact_pair *pairs = step->solver->pairs.at;
    const uint32_t *flags = step->bodies->flags;
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++)
        if (!((flags[pairs[i].a] | flags[pairs[i].b]) & KB_FLAG_AWAKE))
            selected[count++] = i;
    return count;
}

// Copies the pairs that are not selected to the next list. Their bodies' nodes follow them.
static void close_gaps(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_solver *solver = context;
    const kb_contact_pair *pairs = solver->pairs.at;
    const kb_pair_range own = kb_pairs_for_job(solver, begin, end);
    const uint32_t *gaps = solver->selected.at, count = (uint32_t)solver->selected.count;
    begin = (uint32_t)(own.begin - pairs);
    end = (uint32_t)(own.end - pairs);
    uint32_t passed = 0, body = KB_NO_INDEX;
    for (uint32_t high = count; passed < high;) {
        const uint32_t middle = (passed + high) / 2;
        if (gaps[middle] < begin)
            passed = middle + 1;
        else
            high = middle;
    }
    for (uint32_t i = begin; i < end; i++) {
        if (passed < count && gaps[passed] == i) {
            passed++;
            continue;
        }
        solver->next_pairs.at[i - passed] = pairs[i];
        if (pairs[i].a != body && (pairs[i].flags & KB_PAIR_SOLVED)) { // so it is awake
            body = pairs[i].a;
            solver->islands.nodes.at[body].first_pair -= passed;
            solver->islands.nodes.at[body].end_pair -= passed;
        }
    }
}

// A pair of two idle bodies that is not solved is dropped. Waking either finds it again.
void kb_set_sleeping_pairs_aside(const kb_step *step) {
    kb_solver *solver = step->solver;
    kb_u32_array *idle = &solver->selected;
    kb_select(step->runtime, solver->pairs.count, PAIRS_PER_JOB, select_idle_pairs, step, idle);
    kb_end_idle_contacts(solver, idle);
    uint32_t last = KB_NO_INDEX;
    for (size_t i = 0; i < idle->count; i++) {
        const kb_contact_pair *pair = &solver->pairs.at[idle->at[i]];
        if (pair->flags & KB_PAIR_SOLVED) {
            uint32_t *first = &solver->colliders.sleep[pair->a].first_pair;
            uint32_t added = add_entry(solver, pair);
            *(*first == KB_NO_INDEX ? first : &solver->sleeping_pairs.at[last].next) = added;
            last = added;
        } else {
            KB_PUSH(solver->free_manifolds) = pair->manifold;
            solver->colliders.pair_count[pair->a]--;
            solver->colliders.pair_count[pair->b]--;
        }
    }
    kb_run_on(step->runtime, (uint32_t)solver->pairs.count, PAIRS_PER_JOB, close_gaps, solver);
    solver->next_pairs.count = solver->pairs.count - idle->count;
    KB_SWAP_ARRAYS(solver->pairs, solver->next_pairs);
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

static void time_chains(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    const kb_bitset *awake = &step->chains->awake;
    for (uint32_t i = kb_bitset_next(awake, begin); i < end; i = kb_bitset_next(awake, i + 1)) {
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

void kb_time_resting_chains(const kb_step *step) {
    if (step->sleeping)
        kb_run_on(step->chains->awake.count > CHAINS_PER_JOB ? step->runtime : NULL,
                  (uint32_t)step->chains->list.count, CHAINS_PER_JOB, time_chains, (void *)step);
}
