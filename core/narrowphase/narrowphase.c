// Gathers the pairs whose manifolds are out of date into blocks for the kernels, and then decides
// which pairs the solver gets.
#include "narrowphase/cull.h"
#include "narrowphase/hull/cull.h"
#include "narrowphase/pair_blocks.h"

#define EXTENSION_SLOPE 0.3F // enough for a curve that turns the body by 35 degrees a step
#define PAIRS_PER_RUN 2048   // go through all the passes together, while they are in the cache
#define PREFETCH_PAIRS (2 * KB_BLOCK)

typedef enum pair_pass {
    COLLIDE,
    COLLIDE_WITHOUT_EXTENSION,
    DROP_MISSES,
} pair_pass;

// Pairs that wait for a pass until they fill a block.
typedef struct pair_queue {
    const kb_narrowphase *narrowphase;
    pair_pass pass;
    uint8_t flags; // that the pass has set on any pair
    kb_waiting_pairs waiting[KB_PAIR_KINDS];
} pair_queue;

static void empty(kb_waiting_pairs *waiting) {
    waiting->count = 0;
    waiting->any_swapped = waiting->has_parts = false;
}

static void start_queue(pair_queue *queue, const kb_narrowphase *n, pair_pass pass) {
    queue->narrowphase = n;
    queue->pass = pass;
    queue->flags = 0;
    for (int kind = 0; kind < KB_PAIR_KINDS; kind++)
        empty(&queue->waiting[kind]);
}

static void run_block(pair_queue *queue, kb_pair_kind kind) {
    kb_waiting_pairs *waiting = &queue->waiting[kind];
    if (queue->pass == DROP_MISSES)
        kb_drop_misses(queue->narrowphase, kind, waiting);
    else
        queue->flags |= kb_collide_block(queue->narrowphase, kind, waiting,
                                         queue->pass == COLLIDE ? EXTENSION_SLOPE : 0);
    empty(waiting);
}

static inline void enqueue(pair_queue *queue, kb_contact_pair *pair) {
    const kb_narrowphase *n = queue->narrowphase;
    uint32_t a = n->tags[pair->a].shape, b = n->tags[pair->b].shape;
    bool has_parts = a == KB_SHAPE_COMPOUND || b == KB_SHAPE_COMPOUND;
    if (has_parts) {
        a = kb_part_form(n, pair->a, pair->part_a).shape;
        b = kb_part_form(n, pair->b, pair->part_b).shape;
    }
    kb_pair_cell cell = kb_pair_table[a][b];
    kb_waiting_pairs *waiting = &queue->waiting[cell.kind];
    waiting->has_parts |= has_parts || kb_is_turning_mesh(n, pair->b);
    waiting->any_swapped |= cell.swapped;
    waiting->swapped[waiting->count] = cell.swapped;
    waiting->pairs[waiting->count++] = pair;
    if (waiting->count == KB_BLOCK)
        run_block(queue, (kb_pair_kind)cell.kind);
}

// A manifold is far away in memory, and arrives while the blocks before its own are run.
static void enqueue_all(pair_queue *queue, kb_contact_pair *const *list, uint32_t count) {
    const kb_narrowphase *n = queue->narrowphase;
    for (uint32_t i = 0; i < count + PREFETCH_PAIRS; i++) {
        if (i < count) {
            __builtin_prefetch(&n->manifolds[list[i]->manifold].normal, 0, 1);
            __builtin_prefetch(&n->manifolds[list[i]->manifold].impulses, 0, 1);
            __builtin_prefetch(&n->colliders[list[i]->b], 0, 1);
        }
        if (i >= PREFETCH_PAIRS)
            enqueue(queue, list[i - PREFETCH_PAIRS]);
    }
}

// Returns the flags that the pass has set on any pair.
static uint8_t finish_queue(pair_queue *queue) {
    for (int kind = 0; kind < KB_PAIR_KINDS; kind++)
        if (queue->waiting[kind].count > 0)
            run_block(queue, (kb_pair_kind)kind);
    return queue->flags;
}

static uint8_t run_pass(const kb_narrowphase *n, kb_pair_range pairs, uint8_t flag,
                        pair_pass pass) {
    pair_queue queue;
    start_queue(&queue, n, pass);
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++)
        if (pair->flags & flag)
            enqueue(&queue, pair);
    return finish_queue(&queue);
}

static kb_contact_pair *cut_at(kb_pair_range pairs, ptrdiff_t count) {
    return pairs.end - pairs.begin > count ? pairs.begin + count : pairs.end;
}

// For each body that has an extended plane.
static void confirm_extensions(const kb_narrowphase *n, kb_pair_range pairs) {
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        if (!(pair->flags & KB_PAIR_EXTENDED))
            continue;
        kb_pair_range own = kb_first_body_pairs((kb_pair_range){pair, pairs.end});
        while (own.begin > pairs.begin && own.begin[-1].a == pair->a)
            own.begin--;
        kb_confirm_extensions(n, own);
        pair = own.end - 1;
    }
}

static void collide_outdated(const kb_narrowphase *n, kb_pair_range pairs) {
    pair_queue queue;
    start_queue(&queue, n, COLLIDE);
    for (kb_pair_range rest = pairs; rest.begin < rest.end;) {
        kb_contact_pair *list[KB_PAIRS_PER_LIST], *end = cut_at(rest, KB_PAIRS_PER_LIST);
        uint32_t count = kb_list_outdated_pairs(n, (kb_pair_range){rest.begin, end}, list);
        enqueue_all(&queue, list, kb_cull_hull_pairs(n, list, count));
        rest.begin = end;
    }
    uint8_t flags = finish_queue(&queue);

    if (flags & KB_PAIR_EXTENDED) {
        confirm_extensions(n, pairs);
        flags |= run_pass(n, pairs, KB_PAIR_EXTENDED, COLLIDE_WITHOUT_EXTENSION);
    }
    if (flags & KB_PAIR_MAY_MISS)
        run_pass(n, pairs, KB_PAIR_MAY_MISS, DROP_MISSES);
}

// Only a body with several static neighbours can meet an internal edge. Among moving bodies the
// flags of pairs are unpredictable, so this loop and the next combine them without branches.
static void find_internal_edges(const kb_narrowphase *n, kb_pair_range pairs) {
    const kb_collider_tag *tags = n->tags;
    while (pairs.begin < pairs.end) {
        kb_pair_range own = {pairs.begin, pairs.begin};
        uint32_t neighbours = 0, flags = 0, moved = 0;
        for (; own.end < pairs.end && own.end->a == own.begin->a; own.end++) {
            uint32_t if_ground = tags[own.end->b].dynamic - 1U;
            neighbours += (own.end->flags & if_ground & KB_PAIR_NEAR) / KB_PAIR_NEAR;
            flags |= own.end->flags & if_ground;
            moved |= tags[own.end->b].flags & if_ground;
        }
        bool outdated =
            (flags & KB_PAIR_NEW) | ((moved | tags[own.begin->a].flags) & KB_COLLIDER_MOVED);
        if ((flags & KB_PAIR_INTERNAL_EDGE) | (outdated & (neighbours > 1))) {
            kb_mark_internal_edges(n, own);
            if (neighbours > KB_MOST_LEVEL_CONTACTS)
                kb_reduce_level_contacts(n, own);
        }
        pairs.begin = own.end;
    }
}

static void clear_impulses(kb_manifold *manifold) {
    for (uint32_t i = 0; i < KB_MANIFOLD_POINTS; i++)
        manifold->impulses[i] = 0;
    manifold->friction_impulse = kb_v3(0, 0, 0);
    manifold->twist_impulse = 0;
}

// Starts the pairs' flags for this step. Returns whether a change matters to the solver's plan.
static bool update_flags(const kb_narrowphase *n, kb_pair_range pairs) {
    const kb_collider_tag *tags = n->tags;
    uint32_t changed = 0;
    for (kb_contact_pair *pair = pairs.begin; pair < pairs.end; pair++) {
        uint32_t old = pair->flags, flags = old & (KB_PAIR_NEAR | KB_PAIR_INTERNAL_EDGE);
        flags |= (flags == KB_PAIR_NEAR) * (KB_PAIR_SOLVED | (old & KB_PAIR_TOUCHING));
        flags |= (old & KB_PAIR_TOUCHING) / KB_PAIR_TOUCHING * KB_PAIR_TOUCHED;
        changed |=
            (old ^ flags) & (KB_PAIR_SOLVED | kb_is_child_pair(tags, pair) * KB_PAIR_TOUCHED);
        if (old & ~flags & KB_PAIR_SOLVED)
            clear_impulses(&n->manifolds[pair->manifold]);
        bool was_embedded = pair->embedded;
        if (was_embedded | (pair->overlaps * (old & KB_PAIR_NEW))) {
            pair->embedded =
                (flags & KB_PAIR_NEAR) &&
                n->manifolds[pair->manifold].points[0].separation < -KB_CONTACT_MARGIN / 2;
            changed |= was_embedded != pair->embedded;
        }
        pair->flags = (uint8_t)flags;
    }
    return changed != 0;
}

bool kb_update_manifolds(const kb_narrowphase *narrowphase, kb_pair_range pairs) {
    bool changed = false;
    while (pairs.begin < pairs.end) {
        kb_contact_pair *last = cut_at(pairs, PAIRS_PER_RUN) - 1;
        kb_contact_pair *end = kb_first_body_pairs((kb_pair_range){last, pairs.end}).end;
        kb_pair_range run = {pairs.begin, end};
        collide_outdated(narrowphase, run);
        find_internal_edges(narrowphase, run);
        changed |= update_flags(narrowphase, run);
        pairs.begin = end;
    }
    return changed;
}
