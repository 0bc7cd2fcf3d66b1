// Each job merges one slice of the new list with the old pairs that fall in it, which it finds by
// binary search. Few pairs come or go, and their bodies and manifolds are shared. So a job only
// lists those, and one thread deals with them afterwards, in order.
#include "solver/pair_merge.h"

#include "solver/colliders.h"
#include "solver/events.h"
#include "solver/midphase.h"
#include "solver/slices.h"

#define PAIRS_PER_SLICE 512U // at least

// The two linked lists need no memory. A dropped pair has the index of the next in `triangle`, and
// an added one in `manifold`.
typedef struct slice {
    uint32_t parents; // body pairs with children: first its own, and then those before it
    uint32_t first_dropped, first_added;
} slice;

typedef struct merge_job {
    const kb_solver *solver;
    kb_pairs body_pairs;
    uint32_t slice_count;
    slice slices[KB_MAX_SLICES];
} merge_job;

// Of one slice.
typedef struct merge {
    const kb_solver *solver;
    kb_pair_range old;     // what is left of the old list
    kb_contact_pair *next; // the end of the new one
    uint32_t *dropped_link, *added_link;
} merge;

static uint64_t key_of(uint32_t a, uint32_t b) {
    return (uint64_t)a << 32 | b;
}

static void drop_old_pair(merge *m) {
    *m->dropped_link = (uint32_t)(m->old.begin - m->solver->pairs.at);
    m->dropped_link = &m->old.begin++->triangle;
}

static bool has_old_pair_of(const merge *m, kb_pair bodies) {
    return m->old.begin != m->old.end && m->old.begin->a == bodies.a && m->old.begin->b == bodies.b;
}

// Of the two bodies' pairs, which start at `first` if there are any.
static bool is_any_touching(const kb_solver *solver, const kb_contact_pair *first, kb_pair bodies) {
    const kb_contact_pair *end = kb_all_pairs(solver).end;
    for (; first != end && first->a == bodies.a && first->b == bodies.b; first++)
        if (first->flags & KB_PAIR_TOUCHING)
            return true;
    return false;
}

// Keeps the old pair if it is next in the old list, and otherwise makes one without a manifold.
static inline void add_pair(merge *m, kb_pair bodies, uint8_t part_a, uint32_t child_b,
                            bool touching) {
    if (has_old_pair_of(m, bodies) && m->old.begin->part_a == part_a &&
        m->old.begin->triangle == child_b) {
        *m->next = *m->old.begin++;
    } else {
        *m->next = (kb_contact_pair){.a = bodies.a,
                                     .b = bodies.b,
                                     .triangle = child_b,
                                     .part_a = part_a,
                                     .flags = KB_PAIR_NEW};
        *m->added_link = (uint32_t)(m->next - m->solver->next_pairs.at);
        m->added_link = &m->next->manifold;
    }
    m->next++->flags |= touching ? KB_PAIR_TOUCHING : 0;
}

static void merge_pairs(merge *m, kb_pairs body_pairs, uint32_t first, uint32_t last,
                        size_t next_child) {
    const kb_collider_tag *tags = m->solver->colliders.tag;
    const kb_child_pair *children = m->solver->search.children.at;
    const size_t child_count = m->solver->search.children.count;
    for (uint32_t i = first; i < last; i++) {
        kb_pair bodies = body_pairs.pairs[i];
        uint8_t flags = tags[bodies.a].flags | tags[bodies.b].flags;
        // The old pairs of a replaced body are dropped as well.
        uint64_t first_kept = key_of(bodies.a, bodies.b) + ((flags & KB_COLLIDER_REPLACED) != 0);
        while (m->old.begin != m->old.end && key_of(m->old.begin->a, m->old.begin->b) < first_kept)
            drop_old_pair(m);
        // A change of type can make the two bodies change sides.
        bool touching =
            (flags & (KB_COLLIDER_REPLACED | KB_COLLIDER_RETYPED)) == KB_COLLIDER_RETYPED &&
            kb_is_touching(m->solver, bodies.b, bodies.a);
        if (!kb_has_children(tags, bodies)) {
            add_pair(m, bodies, 0, KB_NO_INDEX, touching);
            continue;
        }
        // Two bodies go on touching when the contact reaches the next triangle or part.
        touching |= is_any_touching(m->solver, m->old.begin, bodies);
        for (; next_child < child_count && children[next_child].body_pair == i; next_child++) {
            const kb_child_pair *child = &children[next_child];
            while (has_old_pair_of(m, bodies) &&
                   key_of(m->old.begin->part_a, m->old.begin->triangle) <
                       key_of(child->part_a, child->child_b))
                drop_old_pair(m);
            add_pair(m, bodies, child->part_a, child->child_b, touching);
        }
    }
    while (m->old.begin != m->old.end)
        drop_old_pair(m);
}

static uint32_t start_of(const merge_job *job, uint32_t index) {
    return kb_slice_start(job->body_pairs.count, index, job->slice_count);
}

static kb_contact_pair *first_old_pair_of(const merge_job *job, uint32_t index) {
    const kb_pair bodies = job->body_pairs.pairs[start_of(job, index)];
    return kb_first_pair_from(job->solver, bodies.a, bodies.b);
}

static kb_pair_range old_pairs_of(const merge_job *job, uint32_t index) {
    kb_pair_range range = kb_all_pairs(job->solver);
    if (range.begin && index > 0)
        range.begin = first_old_pair_of(job, index);
    if (range.begin && index + 1 < job->slice_count)
        range.end = first_old_pair_of(job, index + 1);
    return range;
}

static size_t children_before(const kb_pair_search *search, uint32_t body_pair) {
    size_t low = 0, high = search->children.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (search->children.at[middle].body_pair < body_pair)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void count_parents(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    merge_job *job = context;
    const kb_collider_tag *tags = job->solver->colliders.tag;
    for (uint32_t index = begin; index < end; index++) {
        uint32_t parents = 0;
        for (uint32_t i = start_of(job, index), last = start_of(job, index + 1); i < last; i++)
            parents += kb_has_children(tags, job->body_pairs.pairs[i]);
        job->slices[index].parents = parents;
    }
}

static void find_parents_before_slices(const kb_step *step, merge_job *job) {
    kb_run(step->runtime, job->slice_count, 1, count_parents, job);
    for (uint32_t index = 0, before = 0; index < job->slice_count; index++) {
        uint32_t own = job->slices[index].parents;
        job->slices[index].parents = before;
        before += own;
    }
}

static void merge_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    merge_job *job = context;
    const kb_solver *solver = job->solver;
    for (uint32_t index = begin; index < end; index++) {
        slice *own = &job->slices[index];
        const uint32_t first = start_of(job, index);
        const size_t children = children_before(&solver->search, first);
        merge m = {solver, old_pairs_of(job, index),
                   solver->next_pairs.at + (first - own->parents + children), &own->first_dropped,
                   &own->first_added};
        merge_pairs(&m, job->body_pairs, first, start_of(job, index + 1), children);
        *m.dropped_link = *m.added_link = KB_NO_INDEX;
        KB_ASSERT(index + 1 < job->slice_count ||
                  m.next == solver->next_pairs.at + solver->next_pairs.count);
    }
}

// A body that loses a contact must prove its rest again.
static void release_dropped_pairs(kb_solver *solver, uint32_t index, size_t first_end) {
    while (index != KB_NO_INDEX) {
        const kb_contact_pair *pair = &solver->pairs.at[index];
        kb_release_pair(solver, pair);
        if (pair->flags & KB_PAIR_TOUCHING)
            kb_note_dropped_contact(solver, first_end, pair);
        if (pair->flags & KB_PAIR_SOLVED)
            solver->colliders.start[pair->a].rest_time =
                solver->colliders.start[pair->b].rest_time = 0;
        index = pair->triangle;
    }
}

static void start_added_pairs(const kb_step *step, uint32_t index) {
    kb_solver *solver = step->solver;
    while (index != KB_NO_INDEX) {
        kb_contact_pair *pair = &solver->pairs.at[index];
        index = pair->manifold;
        pair->manifold = solver->free_manifolds.count
                             ? solver->free_manifolds.at[--solver->free_manifolds.count]
                             : (uint32_t)kb_array_push(&solver->manifolds.raw);
        solver->manifolds.at[pair->manifold] = (kb_manifold){0};
        kb_note_new_pair(step, pair->a);
        kb_note_new_pair(step, pair->b);
    }
}

void kb_merge_pairs(const kb_step *step, kb_pairs body_pairs, size_t count) {
    kb_solver *solver = step->solver;
    merge_job job = {.solver = solver,
                     .body_pairs = body_pairs,
                     .slice_count =
                         kb_slice_count(step->runtime, body_pairs.count, PAIRS_PER_SLICE)};
    if (job.slice_count > 1 && body_pairs.count + solver->search.children.count > count)
        find_parents_before_slices(step, &job);
    solver->next_pairs.count = count;
    kb_run_on(step->runtime, job.slice_count, 1, merge_slices, &job);

    const size_t first_end = solver->ended.count;
    bool changed = false;
    for (const slice *s = job.slices; s < job.slices + job.slice_count; s++) {
        release_dropped_pairs(solver, s->first_dropped, first_end);
        changed |= s->first_dropped != KB_NO_INDEX || s->first_added != KB_NO_INDEX;
    }
    KB_SWAP_ARRAYS(solver->pairs, solver->next_pairs);
    if (!changed)
        return;
    for (const slice *s = job.slices; s < job.slices + job.slice_count; s++)
        start_added_pairs(step, s->first_added);
    kb_confirm_dropped_contacts(solver, first_end);
    kb_raise(solver, KB_ISLANDS_STALE);
}
