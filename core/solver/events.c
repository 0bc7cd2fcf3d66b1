#include "solver/events.h"

#include "solver/awake_set.h"
#include "solver/slices.h"

#include <string.h>

#define PAIRS_PER_SLICE 1024U // at least
#define EVENTS_PER_SLICE 64U

static kb_contact_event event_of(const kb_solver *solver, const kb_contact_pair *pair) {
    const kb_collider_store *colliders = &solver->colliders;
    const kb_body_start *a = &colliders->start[pair->a], *b = &colliders->start[pair->b];
    const kb_manifold *manifold = &solver->manifolds.at[pair->manifold];
    // The manifold is for the time of impact, which may be some way into the step.
    const kb_collider *collider = &colliders->collider[pair->a];
    kb_vec3 closing = kb_sub(collider->displacement, colliders->collider[pair->b].displacement);
    float closed = kb_dot(closing, manifold->normal), separation = manifold->points[0].separation;
    float time = separation <= 0 ? 0 : separation < closed ? separation / closed : 1;
    kb_vec3 centre = kb_add_scaled(collider->position, collider->displacement, time);
    return (kb_contact_event){.a = {pair->a, a->generation},
                              .b = {pair->b, b->generation},
                              .point = kb_add(centre, manifold->points[0].at),
                              .normal = manifold->normal,
                              .speed = kb_length(kb_sub(a->motion.velocity, b->motion.velocity))};
}

// The pairs at the start of a range that are between the same two bodies.
typedef struct contact {
    kb_pair_range pairs;
    bool touching, touched; // any of them; the second in the step before
} contact;

static inline contact take_contact(kb_pair_range *rest) {
    contact c = {*rest, false, false};
    uint32_t flags = 0;
    const uint32_t a = rest->begin->a, b = rest->begin->b;
    for (; rest->begin != rest->end && rest->begin->a == a && rest->begin->b == b; rest->begin++)
        flags |= rest->begin->flags;
    c.touching = flags & KB_PAIR_TOUCHING;
    c.touched = flags & KB_PAIR_TOUCHED;
    c.pairs.end = rest->begin;
    return c;
}

static bool have_same_bodies(const kb_contact_pair *first, const kb_contact_pair *second) {
    return first->a == second->a && first->b == second->b;
}

static kb_body_pair end_of(const kb_solver *solver, const kb_contact_pair *pair) {
    const kb_body_start *start = solver->colliders.start;
    return (kb_body_pair){{pair->a, start[pair->a].generation},
                          {pair->b, start[pair->b].generation}};
}

static void add_end(kb_solver *solver, const kb_contact_pair *pair) {
    KB_PUSH(solver->ended) = end_of(solver, pair);
}

kb_status kb_reserve_contact_ends(const kb_step *step, size_t count) {
    kb_solver *solver = step->solver;
    count += solver->info.manifolds + solver->sleeping_pair_count;
    KB_TRY(KB_RESERVE(step->runtime, solver->ended, count));
    return KB_RESERVE(step->runtime, solver->spare_ends, solver->ended.capacity / 2);
}

static bool has_died(const kb_step *step, uint32_t body) {
    return step->bodies->shape[body] == KB_SHAPE_NONE ||
           step->solver->colliders.start[body].generation != step->generations[body];
}

static bool has_any_died_with_pairs(const kb_step *step) {
    const kb_solver *solver = step->solver;
    for (size_t i = 0; i < solver->edited_list.count; i++) {
        uint32_t body = solver->edited_list.at[i];
        if (solver->colliders.pair_count[body] > 0 && has_died(step, body))
            return true;
    }
    return false;
}

kb_status kb_start_contact_events(const kb_step *step) {
    kb_solver *solver = step->solver;
    solver->events.count = 0;
    if (!kb_is_pending(solver, KB_ENDS_UNFINISHED)) // else they are from a try that failed
        solver->ended.count = 0;
    kb_raise(solver, KB_ENDS_UNFINISHED);
    if (!has_any_died_with_pairs(step))
        return KB_OK;
    KB_TRY(kb_restore_woken_pairs(step));
    for (kb_pair_range rest = kb_all_pairs(solver); rest.begin != rest.end;) {
        contact c = take_contact(&rest);
        if (!c.touching || !(has_died(step, c.pairs.begin->a) || has_died(step, c.pairs.begin->b)))
            continue;
        add_end(solver, c.pairs.begin);
        for (kb_contact_pair *pair = c.pairs.begin; pair != c.pairs.end; pair++)
            pair->flags &= (uint8_t)~KB_PAIR_TOUCHING;
    }
    return KB_OK;
}

void kb_note_dropped_contact(kb_solver *solver, size_t first, const kb_contact_pair *pair) {
    const size_t count = solver->ended.count;
    if (count == first || solver->ended.at[count - 1].a.index != pair->a ||
        solver->ended.at[count - 1].b.index != pair->b)
        add_end(solver, pair);
}

static uint64_t key_of(uint32_t a, uint32_t b) {
    return (uint64_t)a << 32 | b;
}

kb_contact_pair *kb_first_pair_from(const kb_solver *solver, uint32_t a, uint32_t b) {
    kb_pair_range range = kb_all_pairs(solver);
    while (range.begin != range.end) {
        kb_contact_pair *middle = range.begin + (range.end - range.begin) / 2;
        if (key_of(middle->a, middle->b) < key_of(a, b))
            range.begin = middle + 1;
        else
            range.end = middle;
    }
    return range.begin;
}

bool kb_is_touching(const kb_solver *solver, uint32_t a, uint32_t b) {
    kb_pair_range rest = {kb_first_pair_from(solver, a, b), kb_all_pairs(solver).end};
    return rest.begin != rest.end && rest.begin->a == a && rest.begin->b == b &&
           take_contact(&rest).touching;
}

// A change of type can make the two bodies change sides.
void kb_confirm_dropped_contacts(kb_solver *solver, size_t first) {
    size_t kept = first;
    for (size_t i = first; i < solver->ended.count; i++) {
        kb_body_pair pair = solver->ended.at[kept] = solver->ended.at[i];
        kept += !kb_is_touching(solver, pair.a.index, pair.b.index) &&
                !kb_is_touching(solver, pair.b.index, pair.a.index);
    }
    solver->ended.count = kept;
}

void kb_end_idle_contacts(kb_solver *solver, const kb_u32_array *pairs) {
    if (!kb_is_pending(solver, KB_CONTACTS_CHANGED))
        return;
    for (size_t i = 0; i < pairs->count;) {
        contact c = take_contact(
            &(kb_pair_range){solver->pairs.at + pairs->at[i], kb_all_pairs(solver).end});
        if (c.touched && !c.touching)
            add_end(solver, c.pairs.begin);
        i += (size_t)(c.pairs.end - c.pairs.begin);
    }
}

void kb_undo_partings(kb_solver *solver) {
    kb_pair_range pairs = kb_all_pairs(solver);
    for (kb_contact_pair *pair = pairs.begin; pair != pairs.end; pair++)
        pair->flags |= pair->flags & KB_PAIR_TOUCHED ? KB_PAIR_TOUCHING : 0;
}

static bool has_changed(const kb_contact_pair *pair) {
    const uint32_t flags = pair->flags;
    return (flags / KB_PAIR_TOUCHING ^ flags / KB_PAIR_TOUCHED) & 1;
}

// Selects twice the index of each such contact's first pair, plus 1 if the contact began.
static uint32_t select_changed_contacts(const void *context, uint32_t begin, uint32_t end,
                                        uint32_t *selected) {
    const kb_solver *solver = context;
    kb_contact_pair *pairs = solver->pairs.at;
    while (begin > 0 && begin < end && have_same_bodies(&pairs[begin], &pairs[begin - 1]))
        begin++;
    while (begin < end && end < solver->pairs.count &&
           have_same_bodies(&pairs[end], &pairs[end - 1]))
        end++;
    uint32_t count = 0;
    for (uint32_t i = begin; i < end; i++) {
        if (!has_changed(&pairs[i]))
            continue;
        while (i > begin && have_same_bodies(&pairs[i], &pairs[i - 1]))
            i--;
        const contact c = take_contact(&(kb_pair_range){pairs + i, pairs + end});
        if (c.touching != c.touched)
            selected[count++] = 2 * i + c.touching;
        i = (uint32_t)(c.pairs.end - pairs) - 1;
    }
    return count;
}

typedef struct listing {
    const kb_solver *solver;
    uint32_t slices;              // of the selected contacts
    const uint32_t *began_before; // each
} listing;

static void list_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const listing *job = context;
    const kb_solver *solver = job->solver;
    const uint32_t first = kb_slice_start(solver->selected.count, begin, job->slices);
    const uint32_t last = kb_slice_start(solver->selected.count, end, job->slices);
    size_t event = solver->events.count + job->began_before[begin];
    size_t ended = solver->ended.count + first - job->began_before[begin];
    for (uint32_t i = first; i < last; i++) {
        const kb_contact_pair *pair = &solver->pairs.at[solver->selected.at[i] / 2];
        if (solver->selected.at[i] % 2 == 0) {
            solver->ended.at[ended++] = end_of(solver, pair);
            continue;
        }
        while (!(pair->flags & KB_PAIR_TOUCHING))
            pair++;
        solver->events.at[event++] = event_of(solver, pair);
    }
}

void kb_list_contact_events(const kb_step *step) {
    kb_solver *solver = step->solver;
    if (!kb_is_pending(solver, KB_CONTACTS_CHANGED))
        return;
    kb_lower(solver, KB_CONTACTS_CHANGED);
    const kb_u32_array *changed = &solver->selected;
    kb_select(step->runtime, solver->pairs.count, PAIRS_PER_SLICE, select_changed_contacts, solver,
              &solver->selected);
    uint32_t began_before[KB_MAX_SLICES], began = 0;
    listing job = {solver, kb_slice_count(step->runtime, changed->count, EVENTS_PER_SLICE),
                   began_before};
    for (uint32_t slice = 0, i = 0; slice < job.slices; slice++) {
        began_before[slice] = began;
        for (uint32_t last = kb_slice_start(changed->count, slice + 1, job.slices); i < last; i++)
            began += changed->at[i] % 2;
    }
    KB_ASSERT(solver->events.count + began <= solver->events.capacity &&
              solver->ended.count + changed->count - began <= solver->ended.capacity);
    kb_run_on(step->runtime, job.slices, 1, list_slices, &job);
    solver->events.count += began;
    solver->ended.count += changed->count - began;
}

static bool comes_before(kb_body_pair first, kb_body_pair second) {
    return key_of(first.a.index, first.b.index) < key_of(second.a.index, second.b.index);
}

static size_t end_of_run(const kb_body_pair *ended, size_t begin, size_t count) {
    while (++begin < count && !comes_before(ended[begin], ended[begin - 1]))
        continue;
    return begin;
}

// Merges the sorted runs [0, middle) and [middle, end) in place. Only the shorter is copied out, so
// `spare` needs room for half of them.
static void merge_runs(kb_body_pair *ended, size_t middle, size_t end, kb_body_pair *spare) {
    if (end - middle <= middle) {
        size_t left = middle, right = end - middle;
        memcpy(spare, ended + middle, right * sizeof *spare);
        for (size_t to = end; right > 0;)
            ended[--to] = left > 0 && comes_before(spare[right - 1], ended[left - 1])
                              ? ended[--left]
                              : spare[--right];
        return;
    }
    memcpy(spare, ended, middle * sizeof *spare);
    for (size_t to = 0, left = 0, right = middle; left < middle;)
        ended[to++] =
            right < end && comes_before(ended[right], spare[left]) ? ended[right++] : spare[left++];
}

// Each cause has added its ends in order, so this merges a few runs, each into those before it.
void kb_finish_contact_events(kb_solver *solver) {
    kb_body_pair *ended = solver->ended.at;
    const size_t count = solver->ended.count;
    kb_lower(solver, KB_ENDS_UNFINISHED);
    KB_ASSERT(count / 2 <= solver->spare_ends.capacity);
    for (size_t sorted = end_of_run(ended, 0, count), end; sorted < count; sorted = end) {
        end = end_of_run(ended, sorted, count);
        merge_runs(ended, sorted, end, solver->spare_ends.at);
    }
}
