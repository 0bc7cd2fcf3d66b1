#include "bvh/bins.h"

#include "base/grain.h"
#include <string.h>

enum {
    FEWEST_WORKERS = 4, // fewer are busy after a split or two
    LEAST_SLICE = 256,  // items
    MOST_SLICE = 8192,
    PLAIN_SLICE = 256, // without bins, a slice is only filled
    LEAST_BIN = 64,    // items, on average
    MOST_LEVELS = 9,
    CHUNK = 128,    // items whose bins are found together
    FEW_ITEMS = 64, // apart, these would make leaves that are far from full
};

kb_bins kb_plan_bins(const kb_runtime *runtime, uint32_t count) {
    const uint32_t workers = runtime->scheduler.workers;
    kb_bins bins = {0};
    if (workers >= FEWEST_WORKERS && count >= FEWEST_WORKERS * LEAST_SLICE) {
        while (bins.levels < MOST_LEVELS && 1U << bins.levels < KB_JOBS_PER_WORKER * workers &&
               count >> (bins.levels + 1) >= LEAST_BIN)
            bins.levels++;
        bins.slice_count = kb_batches_for(runtime, count, LEAST_SLICE, MOST_SLICE);
    } else {
        bins.slice_count = count / PLAIN_SLICE + 1;
    }
    bins.slice_size = (uint32_t)kb_round_up(count / bins.slice_count + 1, KB_MAX_LANES);
    return bins;
}

// A SIMD kernel needs at least a vector of items.
static void measure(const kb_bins *bins, uint32_t begin, uint32_t count, kb_item_bounds *bounds) {
    const kb_build_kernels *kernels =
        count < KB_MAX_LANES ? kb_build_kernels_for(KB_ISA_SCALAR) : bins->splitter->kernels;
    kernels->measure(&bins->splitter->buffers[0], begin, count, bounds);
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
    measure(bins, begin, present, &bins->slices[slice].bounds);
    bins->slices[slice].present = present;
}

static uint32_t *starts_of(const kb_bins *bins, uint32_t slice) {
    return bins->starts + (size_t)slice * ((1U << bins->levels) + 1);
}

// The splits of one level all cut the same dimension, so each gives the next bit of an item's cell
// on that dimension. The loops over the items are vectorised.
static void find_bins(const kb_bins *bins, size_t begin, size_t count, uint16_t *restrict found) {
    uint32_t dimensions[MOST_LEVELS], bits[KB_DIMENSIONS] = {0};
    kb_item_bounds lowest = bins->bounds;
    for (uint32_t level = 0; level < bins->levels; level++) {
        const kb_middle middle = kb_middle_of(&lowest);
        lowest.high[middle.dimension] = middle.pivot;
        bits[dimensions[level] = (uint32_t)middle.dimension]++;
    }
    float *const *columns = bins->splitter->buffers[0].column;
    uint16_t cells[KB_DIMENSIONS][CHUNK];
    for (size_t done = 0; done < count; done += CHUNK, begin += CHUNK, found += CHUNK) {
        const size_t taken = count - done < CHUNK ? count - done : CHUNK;
        float coordinates[KB_DIMENSIONS][CHUNK];
        for (size_t i = 0; i < taken; i++) {
            float size = 0;
            for (int axis = 0; axis < 3; axis++) {
                const float low = columns[KB_LOW + axis][begin + i];
                const float high = columns[KB_HIGH + axis][begin + i];
                coordinates[axis][i] = low + high;
                size = kb_max(size, high - low);
            }
            coordinates[KB_BY_SIZE][i] = size;
        }
        for (int d = 0; d < KB_DIMENSIONS; d++) {
            const float origin = bins->bounds.low[d], last = (float)((1U << bits[d]) - 1);
            const float scale = 1 / kb_max(lowest.high[d] - origin, FLT_MIN);
            for (size_t i = 0; i < taken && bits[d] > 0; i++)
                cells[d][i] = (uint16_t)kb_clamp((coordinates[d][i] - origin) * scale, 0, last);
        }
        uint32_t shifts[KB_DIMENSIONS];
        memcpy(shifts, bits, sizeof shifts);
        memset(found, 0, taken * sizeof *found);
        for (uint32_t level = 0; level < bins->levels; level++) {
            const uint16_t *cell = cells[dimensions[level]];
            const uint16_t bit = (uint16_t)(1U << --shifts[dimensions[level]]);
            for (size_t i = 0; i < taken; i++)
                found[i] = (uint16_t)(2 * found[i] + ((cell[i] & bit) != 0));
        }
    }
}

// A counting sort.
static void sort_slice(const kb_bins *bins, uint32_t slice) {
    const uint32_t begin = slice * bins->slice_size, count = bins->slices[slice].present;
    const uint32_t bin_count = 1U << bins->levels;
    uint16_t found[MOST_SLICE];
    uint32_t next[1 << MOST_LEVELS], *starts = starts_of(bins, slice);
    KB_ASSERT(count <= MOST_SLICE);
    find_bins(bins, begin, count, found);
    memset(next, 0, bin_count * sizeof *next);
    for (uint32_t i = 0; i < count; i++)
        next[found[i]]++;
    starts[0] = begin;
    for (uint32_t bin = 0; bin < bin_count; bin++) {
        starts[bin + 1] = starts[bin] + next[bin];
        next[bin] = starts[bin];
    }
    const kb_aabb_columns from = bins->splitter->buffers[0];
    for (uint32_t i = 0; i < count; i++) {
        kb_binned_item *to = &bins->sorted[next[found[i]]++];
        for (int c = 0; c < KB_AABB_COLUMNS; c++)
            to->fields[c] = from.column[c][begin + i];
    }
}

static void sort_slices(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
    (void)worker;
    for (uint32_t slice = begin; slice < end; slice++)
        sort_slice(context, slice);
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
    const kb_aabb_columns to = bins->splitter->buffers[0];
    for (uint32_t slice = 0, at = r.begin; at < r.begin + r.count; slice++) {
        const uint32_t *starts = starts_of(bins, slice) + bin;
        for (uint32_t i = starts[0], end = starts[1U << height]; i < end; i++, at++)
            for (int c = 0; c < KB_AABB_COLUMNS; c++)
                to.column[c][at] = bins->sorted[i].fields[c];
    }
    measure(bins, r.begin, r.count, &r.bounds);
    return r;
}
