#include "solver/events.h"

#include "solver/awake_set.h"
#include "solver/slices.h"

#define PAIRS_PER_SLICE 1024U // at least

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

// The contact must be touching.
static const kb_contact_pair *first_touching(contact c) {
    while (!(c.pairs.begin->flags & KB_PAIR_TOUCHING))
        c.pairs.begin++;
    return c.pairs.begin;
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
    return KB_RESERVE(step->runtime, solver->ended,
                      count + solver->info.manifolds + solver->sleeping_pair_count);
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

void kb_end_idle_contacts(const kb_step *step) {
    kb_solver *solver = step->solver;
    const uint32_t *flags = step->bodies->flags;
    if (!kb_is_pending(solver, KB_CONTACTS_CHANGED))
        return;
    for (kb_pair_range rest = kb_all_pairs(solver); rest.begin != rest.end;) {
        contact c = take_contact(&rest);
        if (!c.touched || c.touching ||
            ((flags[c.pairs.begin->a] | flags[c.pairs.begin->b]) & KB_FLAG_AWAKE))
            continue;
        add_end(solver, c.pairs.begin);
    }
}

void kb_undo_partings(kb_solver *solver) {
    kb_pair_range pairs = kb_all_pairs(solver);
    for (kb_contact_pair *pair = pairs.begin; pair != pairs.end; pair++)
        pair->flags |= pair->flags & KB_PAIR_TOUCHED ? KB_PAIR_TOUCHING : 0;
}

// Places in the lists of events and of ended contacts.
typedef struct places {
    size_t event, end;
} places;

typedef struct listing {
    const kb_solver *solver;
    uint32_t slices;
    bool writes; // or else it only counts
    places next[KB_MAX_SLICES];
} listing;

static void list_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    listing *job = context;
    const kb_solver *solver = job->solver;
    const bool writes = job->writes;
    for (uint32_t slice = begin; slice < end; slice++) {
        places next = job->next[slice];
        kb_pair_range rest =
            kb_pairs_for_job(solver, kb_slice_start(solver->pairs.count, slice, job->slices),
                             kb_slice_start(solver->pairs.count, slice + 1, job->slices));
        while (rest.begin != rest.end) {
            contact c = take_contact(&rest);
            const bool began = c.touching && !c.touched, ended = c.touched && !c.touching;
            if (writes && began)
                solver->events.at[next.event] = event_of(solver, first_touching(c));
            if (writes && ended)
                solver->ended.at[next.end] = end_of(solver, c.pairs.begin);
            next.event += began;
            next.end += ended;
        }
        job->next[slice] = next;
    }
}

// Several slices count their entries first, so that each knows where to write them.
void kb_list_contact_events(const kb_step *step) {
    kb_solver *solver = step->solver;
    if (!kb_is_pending(solver, KB_CONTACTS_CHANGED))
        return;
    kb_lower(solver, KB_CONTACTS_CHANGED);
    if (solver->pairs.count == 0)
        return;
    listing job = {.solver = solver,
                   .slices = kb_slice_count(step->runtime, solver->pairs.count, PAIRS_PER_SLICE)};
    kb_run_on(step->runtime, job.slices - 1, 1, list_slices, &job);
    places next = {solver->events.count, solver->ended.count};
    for (uint32_t slice = 0; slice < job.slices; slice++) {
        const places counted = job.next[slice];
        job.next[slice] = next;
        next = (places){next.event + counted.event, next.end + counted.end};
    }
    job.writes = true;
    kb_run_on(step->runtime, job.slices, 1, list_slices, &job);
    solver->events.count = job.next[job.slices - 1].event;
    solver->ended.count = job.next[job.slices - 1].end;
    KB_ASSERT(solver->events.count <= solver->events.capacity &&
              solver->ended.count <= solver->ended.capacity);
}

static bool comes_before(kb_body_pair first, kb_body_pair second) {
    return key_of(first.a.index, first.b.index) < key_of(second.a.index, second.b.index);
}

static void sift_down(kb_body_pair *heap, size_t count, size_t hole, kb_body_pair pair) {
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && comes_before(heap[child], heap[child + 1]);
        if (!comes_before(pair, heap[child]))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = pair;
}

// Each cause has added its ends in order. Heapsort joins those runs, and needs no memory.
void kb_finish_contact_events(kb_solver *solver) {
    kb_body_pair *ended = solver->ended.at;
    size_t count = solver->ended.count, sorted = 1;
    kb_lower(solver, KB_ENDS_UNFINISHED);
    while (sorted < count && !comes_before(ended[sorted], ended[sorted - 1]))
        sorted++;
    if (sorted >= count)
        return;
    for (size_t i = count / 2; i-- > 0;)
        sift_down(ended, count, i, ended[i]);
    while (count-- > 1) {
        kb_body_pair last = ended[count];
        ended[count] = ended[0];
        sift_down(ended, count, 0, last);
    }
}
