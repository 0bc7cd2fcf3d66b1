#include "bvh/bins.h"

#include "base/grain.h"
#include <string.h>

enum {
    FEWEST_WORKERS = 4, // fewer are busy after a split or two
    LEAST_SLICE = 256,  // items
    MOST_SLICE = 8192,
    PLAIN_SLICE = 512, // without bins, a slice is only filled
    LEAST_BIN = 128,   // items, on average
    MOST_LEVELS = 9,
    FEW_ITEMS = 64, // apart, these would make leaves that are far from full
};

kb_bins kb_plan_bins(const kb_runtime *runtime, uint32_t count) {
    const uint32_t workers = runtime->scheduler.workers;
    kb_bins bins = {.slice_size = PLAIN_SLICE};
    if (workers >= FEWEST_WORKERS && count >= FEWEST_WORKERS * LEAST_SLICE) {
        while (bins.levels < MOST_LEVELS && 1U << bins.levels < KB_JOBS_PER_WORKER * workers &&
               count >> (bins.levels + 1) >= LEAST_BIN)
            bins.levels++;
        bins.slice_count = kb_batches_for(runtime, count, LEAST_SLICE, MOST_SLICE);
        bins.slice_size = (uint32_t)kb_round_up(count / bins.slice_count + 1, KB_MAX_LANES);
    } else {
        bins.slice_count = (count + PLAIN_SLICE - 1) / PLAIN_SLICE;
    }
    return bins;
}

void kb_measure_slice(const kb_bins *bins, uint32_t slice, uint32_t count) {
    const kb_build_kernels *kernels = bins->splitter->kernels;
    const kb_aabb_columns *buffers = bins->splitter->buffers;
    const uint32_t begin = slice * bins->slice_size;
    // Every coordinate but a NaN is below infinity.
    const uint32_t present = count ? kernels->count_below(buffers, begin, count, 0, INFINITY) : 0;
    if (present < count) {
        const kb_partition part = {begin, count, present, begin, begin + present};
        kernels->partition(&buffers[0], &buffers[1], &part, 0, INFINITY);
        for (int c = 0; c < KB_AABB_COLUMNS; c++)
            memcpy(buffers[0].column[c] + begin, buffers[1].column[c] + begin,
                   present * sizeof(float));
    }
    if (present < KB_MAX_LANES)
        kernels = kb_build_kernels_for(KB_ISA_SCALAR);
    kernels->measure(buffers, begin, present, &bins->slices[slice].bounds);
    bins->slices[slice].present = present;
}

static uint32_t *starts_of(const kb_bins *bins, uint32_t slice) {
    return bins->starts + (size_t)slice * ((1U << bins->levels) + 1);
}

// Sorts a range of one slice into the bins from `starts` on.
// NOLINTNEXTLINE(misc-no-recursion): at most MOST_LEVELS deep
static void sort_range(const kb_bins *bins, const kb_item_range *r, uint32_t *starts) {
    const uint32_t levels_left = bins->levels - r->depth;
    if (levels_left == 0 || r->count == 0) {
        for (uint32_t bin = 0; bin < 1U << levels_left; bin++)
            starts[bin] = r->begin;
        return;
    }
    const kb_splitter *splitter = bins->splitter;
    const kb_aabb_columns *from = &splitter->buffers[r->buffer];
    const kb_aabb_columns *to = levels_left > 1 ? &splitter->buffers[!r->buffer] : &bins->sorted;
    const kb_middle middle = kb_middle_of(&r->bounds);
    const uint32_t below =
        splitter->kernels->count_below(from, r->begin, r->count, middle.dimension, middle.pivot);
    const kb_partition part = {r->begin, r->count, below, r->begin, r->begin + below};
    splitter->kernels->partition(from, to, &part, middle.dimension, middle.pivot);

    kb_item_range low = {r->begin, below, !r->buffer, r->depth + 1, r->bounds};
    kb_item_range high = {r->begin + below, r->count - below, !r->buffer, r->depth + 1, r->bounds};
    low.bounds.high[middle.dimension] = high.bounds.low[middle.dimension] = middle.pivot;
    sort_range(bins, &low, starts);
    sort_range(bins, &high, starts + (1U << (levels_left - 1)));
}

static void sort_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    const kb_bins *bins = context;
    for (uint32_t slice = begin; slice < end; slice++) {
        const kb_item_range all = {.begin = slice * bins->slice_size,
                                   .count = bins->slices[slice].present,
                                   .bounds = bins->bounds};
        sort_range(bins, &all, starts_of(bins, slice));
        starts_of(bins, slice)[1U << bins->levels] = all.begin + all.count;
    }
}

uint32_t kb_sort_into_bins(kb_bins *bins) {
    uint32_t present = 0;
    bins->bounds = bins->slices[0].bounds;
    for (uint32_t slice = 0; slice < bins->slice_count; slice++) {
        kb_widen_bounds(&bins->bounds, &bins->slices[slice].bounds);
        present += bins->slices[slice].present;
    }
    if (present > 0)
        kb_run(bins->splitter->runtime, bins->slice_count, 1, sort_slices, bins);
    return present;
}

// The range of the subtree that holds `bin`, and is `height` levels above the bins.
static kb_item_range range_of_subtree(const kb_bins *bins, uint32_t bin, uint32_t height) {
    const uint32_t first = bin >> height << height, end = first + (1U << height);
    kb_item_range r = {.depth = bins->levels - height};
    for (uint32_t slice = 0; slice < bins->slice_count; slice++) {
        const uint32_t *starts = starts_of(bins, slice);
        r.begin += starts[first] - starts[0];
        r.count += starts[end] - starts[first];
    }
    return r;
}

static kb_item_bounds bounds_at_depth(const kb_bins *bins, uint32_t bin, uint32_t depth) {
    kb_item_bounds bounds = bins->bounds;
    for (uint32_t level = 1; level <= depth; level++) {
        const kb_middle middle = kb_middle_of(&bounds);
        const bool is_above = bin >> (bins->levels - level) & 1;
        (is_above ? bounds.low : bounds.high)[middle.dimension] = middle.pivot;
    }
    return bounds;
}

kb_item_range kb_gather_bin(const kb_bins *bins, uint32_t bin) {
    uint32_t height = 0;
    kb_item_range r = range_of_subtree(bins, bin, 0);
    for (; r.count <= FEW_ITEMS && height < bins->levels; height++) {
        const kb_item_range parent = range_of_subtree(bins, bin, height + 1);
        if (parent.count > FEW_ITEMS)
            break;
        if (bin >> height & 1)
            return (kb_item_range){0};
        r = parent;
    }
    r.bounds = bounds_at_depth(bins, bin, r.depth);
    const kb_aabb_columns *to = &bins->splitter->buffers[0];
    for (uint32_t slice = 0, at = r.begin; at < r.begin + r.count; slice++) {
        const uint32_t *starts = starts_of(bins, slice) + bin;
        const uint32_t count = starts[1U << height] - starts[0];
        for (int c = 0; c < KB_AABB_COLUMNS && count > 0; c++)
            memcpy(to->column[c] + at, bins->sorted.column[c] + starts[0], count * sizeof(float));
        at += count;
    }
    return r;
}
