#include "bvh/split.h"

enum {
    UNBALANCED = 4,     // a split is unbalanced if one half has at most one item in this many
    DEEPEST_SPLIT = 40, // deeper ranges are halved by count, which bounds the depth of the BVH
    SMALL_RANGE = 256,  // up to this many items, the pivot is moved so that the leaves are full
    MOST_TRIES = 6,     // to find such a pivot
    SLICE_ITEMS = 8192,
    MOST_SLICES = 32,
};

// The split of one range. If that is large, and well over one worker's share of the items, each
// pass over it is divided into slices, which are separate jobs.
typedef struct split_state {
    const kb_splitter *splitter;
    const kb_item_range *range;
    uint32_t slices;
    int dimension;
    float pivot;
    uint32_t below[MOST_SLICES + 1]; // items under the pivot, before each slice and in all
    kb_item_bounds *slice_bounds;    // of each slice
} split_state;

static void start(split_state *c, const kb_splitter *splitter, const kb_item_range *range) {
    c->splitter = splitter;
    c->range = range;
    bool sliced =
        range->count >= 2 * SLICE_ITEMS &&
        range->count / 3 > splitter->item_count / 2 / splitter->runtime->scheduler.workers;
    c->slices = sliced ? kb_min_u32(range->count / SLICE_ITEMS, MOST_SLICES) : 1;
}

// The first item of a slice, counted from the start of the range.
static uint32_t slice_start(const split_state *c, uint32_t slice) {
    return (uint32_t)((uint64_t)c->range->count * slice / c->slices);
}

static void measure_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const split_state *c = context;
    for (uint32_t i = begin; i < end; i++)
        c->splitter->kernels->measure(
            &c->splitter->buffers[c->range->buffer], c->range->begin + slice_start(c, i),
            slice_start(c, i + 1) - slice_start(c, i), &c->slice_bounds[i]);
}

static void count_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    split_state *c = context;
    for (uint32_t i = begin; i < end; i++)
        c->below[i + 1] = c->splitter->kernels->count_below(
            &c->splitter->buffers[c->range->buffer], c->range->begin + slice_start(c, i),
            slice_start(c, i + 1) - slice_start(c, i), c->dimension, c->pivot);
}

static void partition_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const split_state *c = context;
    const kb_item_range *r = c->range;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t first = slice_start(c, i);
        kb_partition part = {.begin = r->begin + first,
                             .count = slice_start(c, i + 1) - first,
                             .below = c->below[i + 1] - c->below[i],
                             .left = r->begin + c->below[i],
                             .right = r->begin + c->below[c->slices] + first - c->below[i]};
        c->splitter->kernels->partition(&c->splitter->buffers[r->buffer],
                                        &c->splitter->buffers[!r->buffer], &part, c->dimension,
                                        c->pivot);
    }
}

static kb_item_bounds measure(split_state *c) {
    kb_item_bounds slice_bounds[MOST_SLICES];
    c->slice_bounds = slice_bounds;
    kb_run(c->splitter->runtime, c->slices, 1, measure_slices, c);
    c->slice_bounds = NULL;
    for (uint32_t i = 1; i < c->slices; i++)
        kb_widen_bounds(&slice_bounds[0], &slice_bounds[i]);
    return slice_bounds[0];
}

static inline uint32_t count_below(split_state *c) {
    const kb_item_range *r = c->range;
    if (c->slices == 1)
        return c->splitter->kernels->count_below(&c->splitter->buffers[r->buffer], r->begin,
                                                 r->count, c->dimension, c->pivot);
    c->below[0] = 0;
    kb_run(c->splitter->runtime, c->slices, 1, count_slices, c);
    for (uint32_t i = 0; i < c->slices; i++)
        c->below[i + 1] += c->below[i];
    return c->below[c->slices];
}

static inline void partition(split_state *c, uint32_t below) {
    const kb_item_range *r = c->range;
    kb_partition whole = {r->begin, r->count, below, r->begin, r->begin + below};
    if (c->slices == 1)
        c->splitter->kernels->partition(&c->splitter->buffers[r->buffer],
                                        &c->splitter->buffers[!r->buffer], &whole, c->dimension,
                                        c->pivot);
    else
        kb_run(c->splitter->runtime, c->slices, 1, partition_slices, c);
}

kb_item_range kb_present_items(const kb_splitter *splitter, uint32_t count) {
    kb_item_range all = {.count = count};
    split_state c;
    start(&c, splitter, &all);
    c.dimension = 0;
    c.pivot = INFINITY; // every coordinate but a NaN is below it
    uint32_t present = count_below(&c);
    if (present < count)
        partition(&c, present);
    return (kb_item_range){.count = present, .buffer = present < count};
}

// Puts the pivot at the middle of the longest dimension. Returns how many items lie below it.
static inline uint32_t pivot_at_middle(split_state *c) {
    const kb_middle middle = kb_middle_of(&c->range->bounds);
    c->dimension = middle.dimension;
    c->pivot = middle.pivot;
    return count_below(c);
}

static uint32_t leaves_for(const kb_splitter *splitter, uint32_t count) {
    return (count + splitter->width - 1) >> __builtin_ctz(splitter->width);
}

// Moves the pivot by a few items, if the halves then need no more leaves than the whole would.
// It finds that pivot by the method of false position, and returns how many items lie below it.
static inline uint32_t pivot_for_full_leaves(split_state *c, uint32_t below) {
    const uint32_t count = c->range->count, width = c->splitter->width;
    const uint32_t leaves = leaves_for(c->splitter, count), spare = leaves * width - count;
    const uint32_t left =
        kb_min_u32(kb_max_u32((below + spare / 2 + width / 2) / width, 1), leaves - 1);
    const uint32_t most = left * width, least = most - spare, given = below;
    const float middle = c->pivot, wanted = (float)(least + most) / 2;
    float low = c->range->bounds.low[c->dimension], high = c->range->bounds.high[c->dimension];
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

// A half inherits its parent's bounds, and is measured only if they give an unbalanced split.
void kb_split(const kb_splitter *splitter, kb_item_range *range, kb_item_range halves[2]) {
    split_state c;
    start(&c, splitter, range);
    uint32_t below = range->depth > 0 ? pivot_at_middle(&c) : 0;
    if (kb_min_u32(below, range->count - below) <= range->count / UNBALANCED) {
        range->bounds = measure(&c);
        below = pivot_at_middle(&c);
    }
    if (range->count <= SMALL_RANGE)
        below = pivot_for_full_leaves(&c, below);
    halves[0] = halves[1] = *range;
    halves[0].depth = halves[1].depth = range->depth + 1;
    if (below == 0 || below == range->count || range->depth >= DEEPEST_SPLIT) {
        below = range->count / 2; // the items coincide, or nearly: any halves will do
    } else {
        partition(&c, below);
        halves[0].buffer = halves[1].buffer = !range->buffer;
        halves[0].bounds.high[c.dimension] = halves[1].bounds.low[c.dimension] = c.pivot;
    }
    halves[0].count = below;
    halves[1].begin += below;
    halves[1].count -= below;
}
