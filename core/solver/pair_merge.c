// Each job merges one slice of the new list with the old pairs that fall in it, which it finds by
// binary search. It hands the manifolds of the pairs that it drops to those that it adds, and frees
// the rest. A second pass finds manifolds for the slices that had too few. Which manifold a pair
// gets depends on the workers, and changes no result.
#include "solver/pair_merge.h"

#include "solver/colliders.h"
#include "solver/events.h"

#define MANIFOLDS_PER_JOB 256U // to clear; fewer are not worth a second pass over the workers
#define BODIES_PER_JOB 64U

// A list of pairs that needs no memory. A dropped pair has the index of the next in `triangle`, and
// an added one in `manifold`.
typedef struct linked_pairs {
    uint32_t first, count;
} linked_pairs;

// What a job leaves for later.
typedef struct slice {
    uint32_t first_touching; // of the dropped pairs that were
    linked_pairs added;      // that have no manifold yet
    uint32_t added_before;   // in all earlier slices
    bool changed;
} slice;

typedef struct merge_job {
    const kb_step *step;
    const kb_found_pairs *found;
    slice *slices;
} merge_job;

// A change to one body's pair_count that has not been made yet. Neighbouring pairs often share a
// body, and all the jobs may share the floor.
typedef struct tally {
    uint32_t body, change;
} tally;

// Of one slice.
typedef struct merge {
    kb_solver *solver;
    const uint32_t *body_flags;
    bool shared;           // there are other slices
    kb_pair_range old;     // what is left of the old list
    kb_contact_pair *next; // the end of the new one
    linked_pairs dropped, added;
    uint32_t *dropped_link, *added_link;
    tally tallies[2]; // for the dynamic bodies, and for the others
} merge;

static uint64_t key_of(uint32_t a, uint32_t b) {
    return (uint64_t)a << 32 | b;
}

static void flush_tally(const merge *m, tally t) {
    kb_add_shared(&m->solver->colliders.pair_count[t.body], t.change, m->shared);
}

static inline void count_pair(merge *m, uint32_t body, int change) {
    if (!m->shared) {
        m->solver->colliders.pair_count[body] += (uint32_t)change;
        return;
    }
    tally *t = &m->tallies[!m->solver->colliders.tag[body].dynamic];
    if (t->body != body) {
        flush_tally(m, *t);
        *t = (tally){body, 0};
    }
    t->change += (uint32_t)change;
}

// An isolated body has no pair, so exactly one job finds that it gives it its first.
static inline void count_new_pair(merge *m, uint32_t body) {
    kb_solver *solver = m->solver;
    if (!(m->body_flags[body] & KB_FLAG_ISOLATED))
        count_pair(m, body, 1);
    else if (__atomic_fetch_add(&solver->colliders.pair_count[body], 1, __ATOMIC_RELAXED) == 0)
        solver->selected.at[__atomic_fetch_add(&solver->selected.count, 1, __ATOMIC_RELAXED)] =
            body;
}

static void drop_old_pair(merge *m) {
    m->dropped.count++;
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
        m->added.count++;
    }
    m->next++->flags |= touching ? KB_PAIR_TOUCHING : 0;
}

static inline void add_child(merge *m, kb_pair bodies, uint8_t part_a, uint32_t child_b,
                             bool touching) {
    while (has_old_pair_of(m, bodies) &&
           key_of(m->old.begin->part_a, m->old.begin->triangle) < key_of(part_a, child_b))
        drop_old_pair(m);
    add_pair(m, bodies, part_a, child_b, touching);
}

// The children that come before those of a pair of bodies. Without `queries`, they are parts.
static size_t children_before(kb_pairs children, const kb_mesh_query *queries, uint32_t body_pair) {
    size_t low = 0, high = children.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        const uint32_t a = children.pairs[middle].a;
        if ((queries ? queries[a].body_pair : a) < body_pair)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t start_of(const kb_found_pairs *found, uint32_t index) {
    return kb_slice_start(found->bodies.count, index, found->slices);
}

static void merge_pairs(merge *m, const kb_found_pairs *found, uint32_t index) {
    const kb_collider_tag *tags = m->solver->colliders.tag;
    const kb_mesh_query *queries = m->solver->search.mesh_queries.at;
    const kb_pairs triangles = found->triangles, parts = found->parts;
    const uint32_t first = start_of(found, index), last = start_of(found, index + 1);
    size_t triangle = children_before(triangles, queries, first);
    size_t part = children_before(parts, NULL, first);
    m->next = m->solver->next_pairs.at +
              (first + triangle + part - (found->any_parents ? found->parents_before[index] : 0));
    for (uint32_t i = first; i < last; i++) {
        kb_pair bodies = found->bodies.pairs[i];
        uint8_t flags = tags[bodies.a].flags | tags[bodies.b].flags;
        // The old pairs of a replaced body are dropped as well.
        uint64_t first_kept = key_of(bodies.a, bodies.b) + ((flags & KB_COLLIDER_REPLACED) != 0);
        while (m->old.begin != m->old.end && key_of(m->old.begin->a, m->old.begin->b) < first_kept)
            drop_old_pair(m);
        // A change of type can make the two bodies change sides.
        bool retyped =
            (flags & (KB_COLLIDER_REPLACED | KB_COLLIDER_RETYPED)) == KB_COLLIDER_RETYPED;
        bool touching = retyped && kb_is_touching(m->solver, bodies.b, bodies.a);
        kb_contact_pair *made = m->next;
        if (!kb_has_children(tags, bodies)) {
            add_pair(m, bodies, 0, KB_NO_INDEX, touching);
        } else {
            // Two bodies go on touching when the contact reaches the next triangle or part.
            touching |= is_any_touching(m->solver, m->old.begin, bodies);
            for (;
                 triangle < triangles.count && queries[triangles.pairs[triangle].a].body_pair == i;
                 triangle++)
                add_child(m, bodies, queries[triangles.pairs[triangle].a].part,
                          triangles.pairs[triangle].b, touching);
            for (; part < parts.count && parts.pairs[part].a == i; part++)
                add_child(m, bodies, (uint8_t)(parts.pairs[part].b / KB_MAX_PARTS),
                          tags[bodies.b].shape == KB_SHAPE_COMPOUND
                              ? parts.pairs[part].b % KB_MAX_PARTS
                              : KB_NO_INDEX,
                          touching);
        }
        for (; retyped && made < m->next; made++) // a floor's pairs all share a colour
            made->coloured = false;
    }
    while (m->old.begin != m->old.end)
        drop_old_pair(m);
    KB_ASSERT(index + 1 < found->slices || m->next == m->solver->next_pairs.at + found->total);
}

static kb_contact_pair *first_old_pair_of(const merge_job *job, uint32_t index) {
    const kb_pair bodies = job->found->bodies.pairs[start_of(job->found, index)];
    return kb_first_pair_from(job->step->solver, bodies.a, bodies.b);
}

static kb_pair_range old_pairs_of(const merge_job *job, uint32_t index) {
    kb_pair_range range = kb_all_pairs(job->step->solver);
    if (range.begin && index > 0)
        range.begin = first_old_pair_of(job, index);
    if (range.begin && index + 1 < job->found->slices)
        range.end = first_old_pair_of(job, index + 1);
    return range;
}

static void start_first_pair(const kb_solver *solver, linked_pairs *added, uint32_t manifold) {
    kb_contact_pair *pair = &solver->next_pairs.at[added->first];
    *added = (linked_pairs){pair->manifold, added->count - 1};
    pair->manifold = manifold;
    solver->manifolds.at[manifold] = (kb_manifold){0};
}

static void count_added_pairs(merge *m) {
    for (uint32_t i = 0, index = m->added.first; i < m->added.count; i++) {
        const kb_contact_pair *pair = &m->solver->next_pairs.at[index];
        count_new_pair(m, pair->a);
        count_new_pair(m, pair->b);
        index = pair->manifold;
    }
}

// A body that loses a contact must prove its rest again. Returns the first pair that was touching.
static uint32_t release_dropped_pairs(merge *m) {
    kb_solver *solver = m->solver;
    const uint32_t surplus = m->dropped.count - kb_min_u32(m->dropped.count, m->added.count);
    size_t freed = __atomic_fetch_add(&solver->free_manifolds.count, surplus, __ATOMIC_RELAXED);
    uint32_t first_touching, *link = &first_touching;
    for (uint32_t i = 0, index = m->dropped.first; i < m->dropped.count; i++) {
        kb_contact_pair *pair = &solver->pairs.at[index];
        if (m->added.count > 0)
            start_first_pair(solver, &m->added, pair->manifold);
        else
            solver->free_manifolds.at[freed++] = pair->manifold;
        count_pair(m, pair->a, -1);
        count_pair(m, pair->b, -1);
        if (pair->flags & KB_PAIR_SOLVED) {
            float none = 0;
            __atomic_store(&solver->colliders.start[pair->a].rest_time, &none, __ATOMIC_RELAXED);
            __atomic_store(&solver->colliders.start[pair->b].rest_time, &none, __ATOMIC_RELAXED);
        }
        if (pair->flags & KB_PAIR_TOUCHING) {
            *link = index;
            link = &pair->triangle;
        }
        index = pair->triangle;
    }
    *link = KB_NO_INDEX;
    return first_touching;
}

static void merge_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const merge_job *job = context;
    for (uint32_t index = begin; index < end; index++) {
        merge m = {.solver = job->step->solver,
                   .body_flags = job->step->bodies->flags,
                   .shared = job->found->slices > 1,
                   .old = old_pairs_of(job, index),
                   .dropped_link = &m.dropped.first,
                   .added_link = &m.added.first};
        merge_pairs(&m, job->found, index);
        slice *own = &job->slices[index];
        own->changed = m.dropped.count + m.added.count > 0;
        count_added_pairs(&m);
        own->first_touching = release_dropped_pairs(&m);
        own->added = m.added;
        if (m.shared) {
            flush_tally(&m, m.tallies[0]);
            flush_tally(&m, m.tallies[1]);
        }
    }
}

// The free manifolds go first, from the last, and then new ones.
static void start_added_pairs(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const merge_job *job = context;
    const kb_solver *solver = job->step->solver;
    const size_t free = solver->free_manifolds.count;
    for (const slice *s = job->slices + begin; s < job->slices + end; s++) {
        linked_pairs added = s->added;
        for (size_t i = s->added_before; added.count > 0; i++)
            start_first_pair(solver, &added,
                             i < free ? solver->free_manifolds.at[free - 1 - i]
                                      : (uint32_t)(solver->manifolds.count + i - free));
    }
}

static void end_isolations(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_step *step = context;
    for (uint32_t i = begin; i < end; i++)
        kb_end_isolation(step, step->solver->selected.at[i]);
}

void kb_merge_pairs(const kb_step *step, const kb_found_pairs *found) {
    kb_solver *solver = step->solver;
    slice slices[KB_MAX_SLICES];
    merge_job job = {step, found, slices};
    solver->selected.count = 0;
    kb_run_on(step->runtime, found->slices, 1, merge_slices, &job);

    const size_t first_end = solver->ended.count;
    uint32_t wanted = 0;
    bool changed = false;
    for (slice *s = slices; s < slices + found->slices; s++) {
        for (uint32_t i = s->first_touching; i != KB_NO_INDEX; i = solver->pairs.at[i].triangle)
            kb_note_dropped_contact(solver, first_end, &solver->pairs.at[i]);
        s->added_before = wanted;
        wanted += s->added.count;
        changed |= s->changed;
    }
    kb_run_on(wanted > MANIFOLDS_PER_JOB ? step->runtime : NULL, found->slices, 1,
              start_added_pairs, &job);
    const uint32_t reused = kb_min_u32(wanted, (uint32_t)solver->free_manifolds.count);
    solver->free_manifolds.count -= reused;
    solver->manifolds.count += wanted - reused;
    KB_ASSERT(solver->manifolds.count <= solver->manifolds.capacity);
    solver->next_pairs.count = found->total;
    KB_SWAP_ARRAYS(solver->pairs, solver->next_pairs);
    kb_run_on(step->runtime, (uint32_t)solver->selected.count, BODIES_PER_JOB, end_isolations,
              (void *)step);
    kb_confirm_dropped_contacts(solver, first_end);
    kb_raise(solver, changed ? KB_ISLANDS_STALE : 0);
}
