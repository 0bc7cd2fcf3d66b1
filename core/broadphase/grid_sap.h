// Grid sweep-and-prune (SAP) on quantised AABBs: the pair search for most scenes.
//
// A 2D grid divides space into cells. Each cell is a few AABBs wide, and runs through the whole
// scene along the third axis, the sweep axis. Each cell is sorted and swept on its own.
//
//     v   the view along the sweep axis
//     ^  +-----+-----+-----+    1. measure_aabbs: the scene bounds, which choose the grid
//     |  |  a  |   c-|-c   |    2. make_proxies:  a proxy for each cell that an AABB reaches
//     |  +-----+-----+-----+    3. sweep_cell:    the proxies are sorted by their low ends, and
//     |  |     | b   |  d  |                      each is tested against those after it, until
//     |  +-----+-----+-----+                      one starts beyond its high end
//     +----------------------> u
//
// An item is one of the caller's AABBs, and a step is the unit of its quantised coordinates.
//
// A proxy is an AABB with both ends rounded down to whole steps, in 12 bytes. The high end needs no
// rounding up, because rounding down never reverses an order. So if two proxies are apart, their
// AABBs are apart, and if they overlap by a whole step, their AABBs overlap. Only the few pairs in
// between need the exact test on floats.
//
// grid_sap.c is the driver. grid_sap_scalar.c and grid_sap_simd.c hold the kernels; read the
// scalar twin first. Nothing is kept from one search to the next, except memory.
//
// Sources:
// - Sweep-and-prune: Baraff, "Dynamic Simulation of Non-Penetrating Rigid Bodies", 1992, and Cohen,
//   Lin, Manocha and Ponamgi, "I-COLLIDE", 1995. Terdiman calls the form that sorts afresh and
//   sweeps one axis "box pruning".
// - Cells parallel to the sweep axis: Liu, Harada, Lee and Kim, "Real-time Collision Culling of a
//   Million Bodies on Graphics Processing Units", 2010.
// - Several comparisons in one addition: Lamport, "Multiple Byte Processing with Full-Word
//   Instructions", 1975.
#pragma once

#include "broadphase/measured_scene.h"
#include "sort/pair_list.h"

// ---- The grid ----

typedef struct kb_sap_grid {
    kb_quantiser sweep, cross[2]; // the sweep axis, and the two cross axes u and v
    uint32_t cells[2];            // on u and on v. Cell (u, v) has the index v · cells[0] + u.
} kb_sap_grid;

enum {
    KB_SAP_CROSS_BITS = 6, // a cell is 64 steps wide
    KB_SAP_LAST_CROSS_STEP = (1 << KB_SAP_CROSS_BITS) - 1,
    KB_SAP_SWEEP_BITS = 15, // so that a signed comparison orders intervals
    KB_SAP_LAST_SWEEP_STEP = (1 << KB_SAP_SWEEP_BITS) - 2, // the next is for KB_SAP_SENTINEL
    KB_SAP_MAX_CELLS = 4096,
    KB_SAP_CELL_CAPACITY = 8192,       // proxies
    KB_SAP_PADDING = 2 * KB_MAX_LANES, // sentinels after a cell's proxies
};

// Chooses the grid for at least one AABB. It affects the speed, and never the pairs.
kb_sap_grid kb_fit_sap_grid(const kb_scene_bounds *bounds);

// ---- Proxies, and the packed comparison ----

// `cross` holds the part of the AABB that is in the cell, in steps from the cell's corner. It has
// six fields, and above each is a guard bit that is 0:
//
//     first bit   30           28           21           14           7       0
//     field       continued v  continued u  63 − high v  63 − high u  low v   low u
//
// To compare A with B, swap the lows and the highs of A's word, and add B's word. Each of the four
// wide fields then holds low + 63 − high. That reaches 64, and sets the guard bit, exactly when
// low > high. So the proxies are apart if any guard bit is set. For example, let A cover u 10..20
// and v 5..30, and let B cover u 25..40 and v 28..50:
//
//     first bit        21             14             7              0
//     A, swapped       5              10             63 − 30 = 33   63 − 20 = 43
//     B                63 − 50 = 13   63 − 40 = 23   28             25
//     sum              18             33             61             68
//
// 68 sets a guard bit, because B starts at u = 25 and A ends at u = 20. If B started at u = 20, the
// sum would be 63: the proxies share only their end step, so the AABBs may or may not overlap.
// Adding 1 more to each field (KB_CROSS_ONES) finds that case, because it tests low >= high.
//
// "Continued" is 1 if the AABB begins in an earlier cell on that axis. If both proxies are
// continued, the AABBs share the earlier cell too, and 1 + 1 sets a guard bit. So the same addition
// makes sure that only the first shared cell reports a pair.
typedef struct kb_sap_proxy {
    uint32_t interval; // on the sweep axis: low << 16 | high. It is also the sort key.
    uint32_t cross;
    uint32_t item; // the index of its kb_exact_aabb
} kb_sap_proxy;

#define KB_CROSS_ONES 0x00204081U // bits 0, 7, 14 and 21
#define KB_CROSS_GUARD_BITS (KB_CROSS_ONES << KB_SAP_CROSS_BITS | 0xA0000000U)
#define KB_SAP_SENTINEL 0x7FFFFFFFU // an interval that starts beyond the end of every proxy

// These two macros take integers or vectors of integers. `uv` is 0 for u and 1 for v.
#define KB_PACK_CROSS(uv, low, high, continued)                                                    \
    (((low) | ((uint32_t)KB_SAP_LAST_CROSS_STEP - (high)) << 14) << 7 * (uv) |                     \
     (continued) << (28 + 2 * (uv)))
#define KB_SWAP_LOWS_AND_HIGHS(cross)                                                              \
    (((cross)&0x3FFFU) << 14 | ((cross) >> 14 & 0x3FFFU) | ((cross)&0xF0000000U))

// The proxies of one batch of AABBs, as SoA columns, before they are sorted by cell. Each column
// has KB_MAX_LANES words of padding after `capacity`.
typedef struct kb_proxy_columns {
    uint32_t *interval, *cross;
    uint32_t *cell_and_item; // cell << 16 | the item's index in the batch
    uint32_t capacity;
} kb_proxy_columns;

// One cell, ready for the sweep. One counting sort has ordered its proxies by their bucket, which
// is `interval >> unsorted_bits`. A bucket holds one or two on average, in any order.
// KB_SAP_PADDING sentinels follow the last proxy.
typedef struct kb_sap_cell {
    const kb_exact_aabb *aabbs; // of all items
    uint32_t count, unsorted_bits;
    // These proxies are tested against all after them. Both are multiples of KB_MAX_LANES, or
    // `count`.
    uint32_t begin, end;
    kb_sap_proxy proxies[KB_SAP_CELL_CAPACITY + KB_SAP_PADDING + 1]; // + 1: a row is four words
} kb_sap_cell;

// ---- The work limit ----

// A grid can fit a scene so badly that the sweep would take quadratic time. So a sweep counts its
// work, in tests of two proxies. It is allowed some tests for each proxy and for each pair that it
// finds, because a BVH would spend time on those too. The excess of all cells is summed, and the
// search gives up when the sum passes a limit.
enum {
    KB_SAP_TESTS_PER_PROXY = 320,
    KB_SAP_TESTS_PER_PAIR = 160,
    KB_SAP_EXACT_TEST_COST = 80,
};

typedef struct kb_work_limit {
    atomic_llong excess;
    long long max_excess;
} kb_work_limit;

// If `tests_left` is negative, moves that excess to the shared sum. Returns false if the sum is
// then over the limit.
static inline bool kb_within_work_limit(kb_work_limit *limit, long long *tests_left) {
    if (*tests_left >= 0)
        return true;
    long long excess = -*tests_left;
    *tests_left = 0;
    return atomic_fetch_add_explicit(&limit->excess, excess, memory_order_relaxed) + excess <=
           limit->max_excess;
}

// ---- The kernels ----

enum {
    KB_SAP_QUEUE_LENGTH = 256, // a queue is processed when it reaches this length
    KB_SAP_EXACT_CAPACITY = KB_SAP_QUEUE_LENGTH + 2 * KB_MAX_LANES,
    // One vector of proxies adds at most a vector of masks for every 32 proxies of the cell.
    KB_SAP_MASK_CAPACITY = KB_SAP_QUEUE_LENGTH + (KB_SAP_CELL_CAPACITY / 32 + 2) * KB_MAX_LANES,
};

// One worker's memory for the SIMD sweep. The scalar twin does not use it.
typedef struct kb_sap_queues {
    // The cell's proxies as SoA columns.
    _Alignas(KB_CACHE_LINE) uint32_t interval[KB_SAP_CELL_CAPACITY + KB_SAP_PADDING];
    uint32_t cross[KB_SAP_CELL_CAPACITY + KB_SAP_PADDING];
    // The candidate queue. For each bit i that is set in masks[n], proxy `indices[n] >> 16` may
    // overlap proxy `(indices[n] & 0xFFFF) + i`.
    uint32_t indices[KB_SAP_MASK_CAPACITY], masks[KB_SAP_MASK_CAPACITY];
    // The queue of pairs of items that need the exact test.
    uint32_t exact_a[KB_SAP_EXACT_CAPACITY], exact_b[KB_SAP_EXACT_CAPACITY];
} kb_sap_queues;

typedef struct kb_sap_kernels {
    // For AABBs that the caller gives: the context is a kb_boxes. It leaves out those that are
    // empty on any axis.
    kb_fill_fn *copy_aabbs;
    // Copies `count` AABBs from the columns to `aabbs`, and adds them to `bounds`. The columns and
    // `aabbs` are padded to a multiple of KB_MAX_LANES.
    void (*measure_aabbs)(const kb_aabb_columns *columns, uint32_t count, kb_exact_aabb *aabbs,
                          kb_scene_bounds *bounds);
    // Writes the proxies of `count` AABBs, in any order, and returns their number. A number above
    // the capacity means that they did not fit.
    uint32_t (*make_proxies)(const kb_sap_grid *grid, const kb_exact_aabb *aabbs, uint32_t count,
                             kb_proxy_columns proxies);
    // Adds those proxies' pairs to `found`, with the lower item first. Returns false if it stopped
    // early, because of the work limit or because the pair list is far too small.
    bool (*sweep_cell)(const kb_sap_cell *cell, kb_sap_queues *queues, kb_work_limit *limit,
                       kb_pair_batch *found);
} kb_sap_kernels;

KB_DECLARE_KERNELS(kb_sap_kernels)

// ---- The search ----

// The memory that is kept between searches. All zeros is ready for use.
typedef struct kb_grid_sap {
    kb_measured_scene scene;
    KB_ARRAY(kb_exact_aabb) aabbs;          // by item
    KB_ARRAY(kb_scene_bounds) batch_bounds; // by batch
    KB_ARRAY(kb_sap_proxy) proxies;         // by batch, and then by cell
    KB_ARRAY(uint16_t) cell_starts;         // by batch: where each cell's proxies start
    KB_ARRAY(struct kb_sap_slice) slices;   // by job of the sweep
    KB_ARRAY(union kb_sap_scratch) scratch; // by worker
} kb_grid_sap;

// Stage 1, which sets `scene`.
kb_status kb_measure_scene(kb_grid_sap *sap, const kb_runtime *runtime, kb_aabb_source source);

// The other stages. Finds the pairs of overlapping AABBs, and sorts them in `list`. If the grid
// does not fit the scene, it sets `grid_fits` to false and gives no pairs.
kb_status kb_grid_sap_find_pairs(kb_grid_sap *sap, kb_pair_list *list, const kb_runtime *runtime,
                                 kb_pairs *pairs, bool *grid_fits);
void kb_free_grid_sap(kb_grid_sap *sap, const kb_runtime *runtime);
