#include "bvh/split.h"

enum {
    LOPSIDED = 4,      // a cut is, if it leaves no more than one item in this many on a side
    DEEPEST_CUT = 40,  // below this, ranges are halved by count, which bounds the tree's depth
    SMALL_RANGE = 256, // up to this many items, a cut is moved so that it fills the leaves
    MOST_TRIES = 6,    // to find such a cut
    SLICE_ITEMS = 8192,
    MOST_SLICES = 32,
};

// Size counts for this much beside low + high, which is twice the position.
static const float size_weight = 6;

// One range's cut. Near the root there are fewer ranges than workers, so each pass over a large one
// is shared out in slices.
typedef struct cutting {
    const kb_cutter *cutter;
    const kb_item_range *range;
    uint32_t slices;
    int dimension;
    float pivot;
    uint32_t below[MOST_SLICES + 1]; // items under the pivot, before each slice and in all
    kb_spread *spreads;              // of each slice
} cutting;

static void start(cutting *c, const kb_cutter *cutter, const kb_item_range *range) {
    c->cutter = cutter;
    c->range = range;
    bool shared = range->count >= 2 * SLICE_ITEMS &&
                  (UINT64_C(1) << range->depth) < cutter->runtime->scheduler.workers;
    c->slices = shared ? kb_min_u32(range->count / SLICE_ITEMS, MOST_SLICES) : 1;
}

// From the start of the range.
static uint32_t slice_start(const cutting *c, uint32_t slice) {
    return (uint32_t)((uint64_t)c->range->count * slice / c->slices);
}

static void measure_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const cutting *c = context;
    for (uint32_t i = begin; i < end; i++)
        c->cutter->kernels->measure(&c->cutter->sides[c->range->side],
                                    c->range->begin + slice_start(c, i),
                                    slice_start(c, i + 1) - slice_start(c, i), &c->spreads[i]);
}

static void count_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    cutting *c = context;
    for (uint32_t i = begin; i < end; i++)
        c->below[i + 1] = c->cutter->kernels->count_below(
            &c->cutter->sides[c->range->side], c->range->begin + slice_start(c, i),
            slice_start(c, i + 1) - slice_start(c, i), c->dimension, c->pivot);
}

static void partition_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const cutting *c = context;
    const kb_item_range *r = c->range;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t first = slice_start(c, i);
        kb_deal deal = {.begin = r->begin + first,
                        .count = slice_start(c, i + 1) - first,
                        .below = c->below[i + 1] - c->below[i],
                        .left = r->begin + c->below[i],
                        .right = r->begin + c->below[c->slices] + first - c->below[i]};
        c->cutter->kernels->partition(&c->cutter->sides[r->side], &c->cutter->sides[!r->side],
                                      &deal, c->dimension, c->pivot);
    }
}

static kb_spread measure(cutting *c) {
    kb_spread spreads[MOST_SLICES];
    c->spreads = spreads;
    kb_run(c->cutter->runtime, c->slices, 1, measure_slices, c);
    c->spreads = NULL;
    for (uint32_t i = 1; i < c->slices; i++) {
        for (int dimension = 0; dimension < KB_DIMENSIONS; dimension++) {
            spreads[0].low[dimension] =
                kb_min(spreads[0].low[dimension], spreads[i].low[dimension]);
            spreads[0].high[dimension] =
                kb_max(spreads[0].high[dimension], spreads[i].high[dimension]);
        }
    }
    return spreads[0];
}

static inline uint32_t count_below(cutting *c) {
    const kb_item_range *r = c->range;
    if (c->slices == 1)
        return c->cutter->kernels->count_below(&c->cutter->sides[r->side], r->begin, r->count,
                                               c->dimension, c->pivot);
    c->below[0] = 0;
    kb_run(c->cutter->runtime, c->slices, 1, count_slices, c);
    for (uint32_t i = 0; i < c->slices; i++)
        c->below[i + 1] += c->below[i];
    return c->below[c->slices];
}

static inline void partition(cutting *c, uint32_t below) {
    const kb_item_range *r = c->range;
    kb_deal whole = {r->begin, r->count, below, r->begin, r->begin + below};
    if (c->slices == 1)
        c->cutter->kernels->partition(&c->cutter->sides[r->side], &c->cutter->sides[!r->side],
                                      &whole, c->dimension, c->pivot);
    else
        kb_run(c->cutter->runtime, c->slices, 1, partition_slices, c);
}

kb_item_range kb_present_items(const kb_cutter *cutter, uint32_t count) {
    kb_item_range all = {.count = count};
    cutting c;
    start(&c, cutter, &all);
    c.dimension = 0;
    c.pivot = INFINITY; // which only a NaN is not below
    uint32_t present = count_below(&c);
    if (present < count)
        partition(&c, present);
    return (kb_item_range){.count = present, .side = present < count};
}

// Returns how many items lie below the middle.
static inline uint32_t aim_at_middle(cutting *c) {
    const kb_spread *spread = &c->range->spread;
    int dimension = KB_BY_SIZE;
    float longest = size_weight * (spread->high[KB_BY_SIZE] - spread->low[KB_BY_SIZE]);
    for (int axis = 0; axis < 3; axis++) {
        float length = spread->high[axis] - spread->low[axis];
        dimension += (axis - dimension) * (length > longest);
        longest = kb_max(length, longest);
    }
    c->dimension = dimension;
    c->pivot = (spread->low[dimension] + spread->high[dimension]) / 2;
    return count_below(c);
}

static uint32_t leaves_for(const kb_cutter *cutter, uint32_t count) {
    return (count + cutter->width - 1) >> __builtin_ctz(cutter->width);
}

// Moves the pivot by a few items, if the halves then need no more leaves than the whole would.
// It looks for the place by false position, and returns how many items lie below it.
static inline uint32_t spare_a_leaf(cutting *c, uint32_t below) {
    const uint32_t count = c->range->count, width = c->cutter->width;
    const uint32_t leaves = leaves_for(c->cutter, count), spare = leaves * width - count;
    const uint32_t left =
        kb_min_u32(kb_max_u32((below + spare / 2 + width / 2) / width, 1), leaves - 1);
    const uint32_t most = left * width, least = most - spare, given = below;
    const float middle = c->pivot, wanted = (float)(least + most) / 2;
    float low = c->range->spread.low[c->dimension], high = c->range->spread.high[c->dimension];
    float at_low = 0, at_high = (float)count;
    for (int tries = 0; below < least || below > most; tries++) {
        if (tries == MOST_TRIES) {
            c->pivot = middle;
            return given;
        }
        if (below < least) {
            low = c->pivot;
            at_low = (float)below;
        } else {
            high = c->pivot;
            at_high = (float)below;
        }
        c->pivot = low + (high - low) * (wanted - at_low) / (at_high - at_low);
        below = count_below(c);
    }
    return below;
}

// A half starts from its parent's spread, and is measured only if that gives a lopsided cut.
void kb_cut(const kb_cutter *cutter, kb_item_range *range, kb_item_range halves[2]) {
    cutting c;
    start(&c, cutter, range);
    uint32_t below = range->depth > 0 ? aim_at_middle(&c) : 0;
    if (kb_min_u32(below, range->count - below) <= range->count / LOPSIDED) {
        range->spread = measure(&c);
        below = aim_at_middle(&c);
    }
    if (range->count <= SMALL_RANGE)
        below = spare_a_leaf(&c, below);
    halves[0] = halves[1] = *range;
    halves[0].depth = halves[1].depth = range->depth + 1;
    if (below == 0 || below == range->count || range->depth >= DEEPEST_CUT) {
        below = range->count / 2; // the items coincide, or nearly: any halves will do
    } else {
        partition(&c, below);
        halves[0].side = halves[1].side = !range->side;
        halves[0].spread.high[c.dimension] = halves[1].spread.low[c.dimension] = c.pivot;
    }
    halves[0].count = below;
    halves[1].begin += below;
    halves[1].count -= below;
}
