// The implicit grid: the pair search for a small scene. It sorts nothing.
//
// Each axis is cut into slabs. For each slab there are two bitsets, with a bit for each item: the
// items that start in that slab or before it, and the items that end in it or before it. On one
// axis, an AABB can only touch the items that start no later than it ends, and do not end before it
// starts. Here A lies in slabs 1 and 2, and the bitsets are written in the order A, B, C, D:
//
//     slab      0     1     2     3
//     A              [-------]             A's candidates = started[2] & ~ended[0]
//     B        [--]                                       = 1110 & ~0100
//     C                    [--------]                     = 1010, which is A itself and C
//     D                          [--]
//     started  0100  1100  1110  1111
//     ended    0100  0100  1100  1111
//
// So six bitsets, two for each axis, give all of an item's candidates, and one vector of 256 bits
// covers 256 items. The candidates then get the exact test. Items are taken in order, and bits are
// read in order, so the pairs come out sorted. The time grows with the square of the count, which
// is why a larger scene gets grid sweep-and-prune (grid_sap.h).
//
// implicit_grid.c is the driver. implicit_grid_scalar.c and implicit_grid_simd.c hold the kernels.
//
// Sources: Ericson, "Real-Time Collision Detection", 2005, has implicit grids with a bit array for
// each slab. Lakshman and Stiliadis, "High-Speed Policy-based Packet Forwarding Using Efficient
// Multi-dimensional Range Matching", SIGCOMM 1998, intersect one bit vector for each dimension.
#pragma once

#include "broadphase/measured_scene.h"
#include <kinebench/broadphase.h>

enum {
    KB_WORD_BITS = 32,            // item i is bit i % 32 of word i / 32
    KB_PAGE_WORDS = KB_MAX_LANES, // a cache line
    KB_PAGE_ITEMS = KB_PAGE_WORDS * KB_WORD_BITS,
    KB_BITSET_WORDS = 64, // a power of two, so that dividing by it is cheap
    KB_IMPLICIT_MAX_ITEMS = 3 * KB_PAGE_ITEMS,
    KB_IMPLICIT_COLUMN = KB_IMPLICIT_MAX_ITEMS + KB_MAX_LANES, // padded against cache conflicts
};

// The bitsets are stored in pages of 512 items, so that the work on one page stays in the L1 cache.
// A page is an array of these, for the slabs of x, then y, then z. Each axis has one more slab
// after its last. The items that take no part start there, so they are nobody's candidates, and
// have none.
typedef struct kb_slab {
    uint32_t started[KB_PAGE_WORDS];      // the items that start in this slab or an earlier one
    uint32_t ended_before[KB_PAGE_WORDS]; // the items that end in an earlier slab
} kb_slab;

typedef struct kb_slab_bitsets {
    kb_quantiser quantiser[3]; // a step is a slab
    uint32_t first_slab[3];    // of each axis, in a page
    uint32_t page_slabs, item_count;
    kb_slab *pages;
    // For each axis and item, the slabs that hold its two ends, as offsets in a page, in bytes.
    uint32_t low[3][KB_IMPLICIT_COLUMN], high[3][KB_IMPLICIT_COLUMN];
} kb_slab_bitsets;

static inline kb_slab *kb_slab_at(kb_slab *page, size_t offset) {
    return (kb_slab *)((char *)page + offset);
}

// The candidates of the items [begin, end), which are those of one word. Item a has a bitset of the
// later items that it may overlap, from masks[(a − begin) · KB_BITSET_WORDS] on. `list` has the
// indices of the `count` masks that are not 0, in ascending order.
typedef struct kb_candidates {
    _Alignas(KB_CACHE_LINE) uint32_t masks[KB_WORD_BITS * KB_BITSET_WORDS];
    uint32_t list[KB_WORD_BITS * KB_BITSET_WORDS + KB_MAX_LANES];
    uint32_t begin, end, count;
} kb_candidates;

// A pair earns this many exact tests, because another search would have to find and sort it.
#define KB_IMPLICIT_TESTS_PER_PAIR 3

typedef struct kb_implicit_grid_kernels {
    // Writes `low`, `high` and the pages.
    void (*fill_bitsets)(kb_slab_bitsets *bitsets, const kb_exact_aabb *aabbs);
    // Takes `begin` and `end`, and writes the rest.
    void (*find_candidates)(const kb_slab_bitsets *bitsets, kb_candidates *candidates);
    // Writes the candidates that overlap to `pairs`, which has room for all, and returns how many.
    // It charges its tests to `tests_left`. If that ends negative, it may have stopped early.
    size_t (*test_candidates)(const kb_candidates *candidates, const kb_exact_aabb *aabbs,
                              kb_pair *pairs, ptrdiff_t *tests_left);
} kb_implicit_grid_kernels;

KB_DECLARE_KERNELS(kb_implicit_grid_kernels)

// The memory that is kept between searches. All zeros is ready for use.
typedef struct kb_implicit_grid {
    KB_ARRAY(kb_slab) pages;
    KB_ARRAY(struct kb_implicit_grid_scratch) scratch; // one
    KB_ARRAY(kb_pair) pairs;
} kb_implicit_grid;

// Finds the sorted pairs of overlapping AABBs, on the calling thread. If the scene is too large, or
// the slabs are too coarse for it, `grid_fits` is false and there are no pairs.
kb_status kb_implicit_grid_find_pairs(kb_implicit_grid *grid, const kb_runtime *runtime,
                                      const kb_measured_scene *scene, kb_pairs *pairs,
                                      bool *grid_fits);
void kb_free_implicit_grid(kb_implicit_grid *grid, const kb_runtime *runtime);
