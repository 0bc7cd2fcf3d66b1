// The driver of the search that implicit_grid.h describes.
#include "broadphase/implicit_grid.h"

enum {
    // The three axes share this many slabs. More would reject more candidates, but the bitsets
    // would take longer to fill, and would not fit the cache.
    MIN_SLABS = 24,
    ITEMS_PER_SLAB = 5,
    // It is not tried if an even scene of this shape would reject more candidates for each item.
    MAX_EXPECTED = 2,
    SAMPLES = 16, // pairs of items that are tried before the bitsets are filled
    // The search gives up when it has made this many exact tests for each item, beyond those that
    // its pairs have earned.
    TESTS_PER_ITEM = 6,
};

typedef struct kb_implicit_grid_scratch {
    kb_candidates candidates;
    kb_slab_bitsets bitsets;
} kb_implicit_grid_scratch;

_Static_assert(KB_IMPLICIT_MAX_ITEMS <= KB_BITSET_WORDS * KB_WORD_BITS, "an item has a bit");

// Shares about `slabs` slabs among the axes. A slab adds candidates in proportion to its width in
// mean AABB sizes. The sum of those widths is least if each axis gets slabs in proportion to the
// square root of its length. Returns how many candidates an item would have in vain, if the items
// were spread evenly.
static float fit_slabs(const kb_scene_bounds *bounds, uint32_t slabs, kb_slab_bitsets *bitsets) {
    kb_axis_extent extent[3];
    float weight[3], total_weight = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        extent[axis] = kb_extent_on_axis(bounds, axis);
        total_weight += weight[axis] = sqrtf(extent[axis].length_in_sizes);
    }
    float candidates = (float)bounds->count / 2, pairs = candidates;
    for (uint32_t axis = 0, first = 0; axis < 3; axis++) {
        uint32_t count = (uint32_t)((float)slabs * weight[axis] / total_weight) + 1;
        bitsets->quantiser[axis] = (kb_quantiser){
            axis, extent[axis].origin, (float)count / extent[axis].length, (float)(count - 1)};
        bitsets->first_slab[axis] = first;
        first += count + 1;
        // The chance that two AABBs overlap on this axis, and that they share a slab.
        float chance = 2 / extent[axis].length_in_sizes;
        pairs *= kb_min(chance, 1);
        candidates *= kb_min(chance + 1 / (float)count, 1);
    }
    return candidates - pairs;
}

// True if many pairs of a small sample are apart by less than a slab. That happens when the scene
// is a few clusters that lie far apart, or has an outlier.
static bool is_clustered(const kb_measured_scene *scene, const kb_quantiser quantiser[3]) {
    const uint32_t step = scene->count / SAMPLES;
    if (step < 4)
        return false;
    uint32_t near_misses = 0;
    for (uint32_t n = 0; n < SAMPLES; n++) {
        // The distance between the two varies, so that no regular order of the items hides them.
        const kb_exact_aabb *a = &scene->aabbs[(size_t)n * step];
        const kb_exact_aabb *b =
            &scene->aabbs[(n * step + (n + 1) * (step / 2 | 1)) % scene->count];
        float slabs_apart = 0;
        for (int axis = 0; axis < 3; axis++) {
            float apart = kb_max(a->low[axis] - b->high[axis], b->low[axis] - a->high[axis]);
            slabs_apart = kb_max(slabs_apart, apart * quantiser[axis].scale);
        }
        near_misses += (slabs_apart > 0) & (slabs_apart < 1) & !isnan(a->low[0] + b->low[0]);
    }
    return near_misses >= SAMPLES / 4;
}

static kb_status search(kb_implicit_grid *grid, const kb_runtime *runtime,
                        const kb_measured_scene *scene, bool *grid_fits) {
    const kb_implicit_grid_kernels *kernels = kb_implicit_grid_kernels_for(runtime->isa);
    const uint32_t count = scene->count, slabs = MIN_SLABS + count / ITEMS_PER_SLAB;
    const size_t page_count = (count + KB_PAGE_ITEMS - 1) / KB_PAGE_ITEMS;
    const uint32_t page_slabs = slabs + 6; // each axis may round up, and has one after its last
    KB_TRY(KB_RESERVE(runtime, grid->pages, page_count * page_slabs));
    KB_TRY(KB_RESERVE(runtime, grid->scratch, 1));
    KB_TRY(KB_RESET(runtime, grid->pairs, (size_t)(KB_WORD_BITS + 2) * count));

    kb_slab_bitsets *bitsets = &grid->scratch.at->bitsets;
    if (fit_slabs(&scene->bounds, slabs, bitsets) > MAX_EXPECTED ||
        is_clustered(scene, bitsets->quantiser))
        return KB_OK;
    bitsets->page_slabs = page_slabs;
    bitsets->item_count = count;
    bitsets->pages = grid->pages.at;
    kernels->fill_bitsets(bitsets, scene->aabbs);

    kb_candidates *candidates = &grid->scratch.at->candidates;
    ptrdiff_t tests_left = count / 2;
    for (uint32_t begin = 0; begin < count; begin += KB_WORD_BITS) {
        // The first items have the most later items, so they are allowed the most tests.
        tests_left += 2 * TESTS_PER_ITEM * KB_WORD_BITS * (count - begin) / count;
        KB_TRY(KB_RESERVE_MORE(runtime, grid->pairs, (size_t)KB_WORD_BITS * (count - begin)));
        candidates->begin = begin;
        candidates->end = kb_min_u32(begin + KB_WORD_BITS, count);
        kernels->find_candidates(bitsets, candidates);
        grid->pairs.count += kernels->test_candidates(
            candidates, scene->aabbs, grid->pairs.at + grid->pairs.count, &tests_left);
        if (tests_left < 0)
            return KB_OK;
    }
    *grid_fits = true;
    return KB_OK;
}

kb_status kb_implicit_grid_find_pairs(kb_implicit_grid *grid, const kb_runtime *runtime,
                                      const kb_measured_scene *scene, kb_pairs *pairs,
                                      bool *grid_fits) {
    *pairs = (kb_pairs){0};
    *grid_fits = false;
    // A word at a time, the quadratic part overtakes the sweep sooner.
    const uint32_t most =
        runtime->isa == KB_ISA_SCALAR ? KB_IMPLICIT_MAX_ITEMS / 2 : KB_IMPLICIT_MAX_ITEMS;
    if (scene->count > most || scene->bounds.count == 0)
        return KB_OK;
    uint64_t mode = kb_enter_ieee_mode();
    kb_status status = search(grid, runtime, scene, grid_fits);
    kb_leave_ieee_mode(mode);
    if (*grid_fits)
        *pairs = (kb_pairs){grid->pairs.at, grid->pairs.count};
    return status;
}

void kb_free_implicit_grid(kb_implicit_grid *grid, const kb_runtime *runtime) {
    KB_FREE_ARRAY(runtime, grid->pages);
    KB_FREE_ARRAY(runtime, grid->scratch);
    KB_FREE_ARRAY(runtime, grid->pairs);
}
