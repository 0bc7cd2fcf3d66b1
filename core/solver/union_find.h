// Union-find with path halving, which several jobs may use at once. See Anderson and Woll,
// "Wait-free Parallel Algorithms for the Union-Find Problem", STOC 1991.
//
// A body's `root` only ever names a lower body of its own island. So an island's root is its lowest
// body, in whatever order the unions come, and a stale read only makes a path longer. The field is
// not _Atomic, because the passes that follow have it to themselves.
#pragma once

#include "solver/state.h"

static inline uint32_t kb_parent_of(const kb_island_node *nodes, uint32_t body) {
    return __atomic_load_n(&nodes[body].root, __ATOMIC_RELAXED);
}

// It writes only to a body that is no root, so it never undoes a union. It writes only changes, so
// that the cache lines of a large island's first bodies stay shared.
static inline uint32_t kb_find_root(kb_island_node *nodes, uint32_t body) {
    for (;;) {
        const uint32_t parent = kb_parent_of(nodes, body), above = kb_parent_of(nodes, parent);
        if (above == parent)
            return parent;
        __atomic_store_n(&nodes[body].root, above, __ATOMIC_RELAXED);
        body = above;
    }
}

// `shared` says that other jobs may be at work. One of them may give the higher root a parent
// first, and then this starts again from that parent.
static inline void kb_unite(kb_island_node *nodes, uint32_t a, uint32_t b, bool shared) {
    for (;;) {
        a = kb_find_root(nodes, a);
        b = kb_find_root(nodes, b);
        const uint32_t low = kb_min_u32(a, b), high = kb_max_u32(a, b);
        if (!shared) {
            nodes[high].root = low;
            return;
        }
        a = high;
        b = low;
        if (low == high || __atomic_compare_exchange_n(&nodes[high].root, &a, low, false,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return;
    }
}

// For when all the unions are done. It writes only to this body, so a job that has pointed another
// at its root can rely on that.
static inline uint32_t kb_point_at_root(kb_island_node *nodes, uint32_t body) {
    const uint32_t parent = kb_parent_of(nodes, body);
    uint32_t root = parent;
    for (uint32_t above; (above = kb_parent_of(nodes, root)) != root;)
        root = above;
    if (root != parent)
        __atomic_store_n(&nodes[body].root, root, __ATOMIC_RELAXED);
    return root;
}
