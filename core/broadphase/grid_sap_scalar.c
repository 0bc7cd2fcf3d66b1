// The scalar twin of grid_sap_simd.c: the kernels of grid_sap.h, for one AABB or one pair of
// proxies at a time.
#include "broadphase/grid_sap.h"

#include <string.h>

// ---- Stage 1 ----

static bool copy_aabbs(const void *context, const kb_aabb_columns *items, uint32_t begin,
                       uint32_t end) {
    const kb_boxes *boxes = context;
    const size_t at = begin - items->first, count = end - begin;
    float *low_x = items->column[KB_LOW] + at;
    for (int axis = 0; axis < 3; axis++) {
        float *low = items->column[KB_LOW + axis] + at, *high = items->column[KB_HIGH + axis] + at;
        memcpy(low, boxes->low[axis] + begin, count * sizeof *low);
        memcpy(high, boxes->high[axis] + begin, count * sizeof *high);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            if (__builtin_expect(
                    -KB_FARTHEST <= low[i] && low[i] <= high[i] && high[i] <= KB_FARTHEST, 1))
                continue;
            const bool present = low[i] <= high[i];
            low[i] = kb_clamp(low[i], -KB_FARTHEST, KB_FARTHEST);
            high[i] = kb_clamp(high[i], -KB_FARTHEST, KB_FARTHEST);
            if (!present)
                low_x[i] = NAN;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        items->column[KB_CHILD][at + i] = kb_bits_float(begin + i);
    return true;
}

static void measure_aabbs(const kb_aabb_columns *columns, uint32_t count, kb_exact_aabb *aabbs,
                          kb_scene_bounds *bounds) {
    kb_scene_bounds sum = *bounds;
    for (uint32_t i = 0; i < count; i++) {
        bool present = !isnan(columns->column[KB_LOW][i]);
        for (int axis = 0; axis < 3; axis++) {
            float low = aabbs[i].low[axis] = columns->column[KB_LOW + axis][i];
            float high = aabbs[i].high[axis] = columns->column[KB_HIGH + axis][i];
            if (!present)
                continue;
            sum.low[axis] = kb_min(sum.low[axis], low + high);
            sum.high[axis] = kb_max(sum.high[axis], low + high);
            sum.size_sum[axis] += high - low;
        }
        sum.count += present;
    }
    *bounds = sum;
}

// ---- Stage 2 ----

// An AABB's first and last step on one axis. On a cross axis, step >> KB_SAP_CROSS_BITS is a cell.
typedef struct steps {
    uint32_t low, high;
} steps;

static steps quantise_aabb(const kb_exact_aabb *aabb, kb_quantiser q) {
    return (steps){kb_quantise(aabb->low[q.axis], q), kb_quantise(aabb->high[q.axis], q)};
}

// The fields of `cross` for one axis: the part of the AABB that is in this cell.
static uint32_t clip_to_cell(uint32_t uv, steps aabb, uint32_t cell) {
    uint32_t start = cell << KB_SAP_CROSS_BITS;
    uint32_t low = kb_max_u32(aabb.low, start) - start;
    uint32_t high = kb_min_u32(aabb.high - start, KB_SAP_LAST_CROSS_STEP);
    return KB_PACK_CROSS(uv, low, high, (uint32_t)(aabb.low < start));
}

static uint32_t make_proxies(const kb_sap_grid *grid, const kb_exact_aabb *aabbs, uint32_t count,
                             kb_proxy_columns proxies) {
    const uint32_t bits = KB_SAP_CROSS_BITS;
    uint32_t made = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (isnan(aabbs[i].low[0]))
            continue;
        steps sweep = quantise_aabb(&aabbs[i], grid->sweep);
        steps u = quantise_aabb(&aabbs[i], grid->cross[0]);
        steps v = quantise_aabb(&aabbs[i], grid->cross[1]);
        for (uint32_t cell_v = v.low >> bits; cell_v <= v.high >> bits; cell_v++) {
            for (uint32_t cell_u = u.low >> bits; cell_u <= u.high >> bits; cell_u++, made++) {
                if (made == proxies.capacity)
                    return made + 1;
                proxies.interval[made] = sweep.low << 16 | sweep.high;
                proxies.cross[made] = clip_to_cell(0, u, cell_u) | clip_to_cell(1, v, cell_v);
                proxies.cell_and_item[made] = (cell_v * grid->cells[0] + cell_u) << 16 | i;
            }
        }
    }
    return made;
}

// ---- Stage 3 ----

// True if the proxies overlap by a whole step on every axis. Then their AABBs overlap too.
static bool surely_overlap(const kb_sap_proxy *a, const kb_sap_proxy *b) {
    uint32_t sum = KB_SWAP_LOWS_AND_HIGHS(a->cross) + b->cross + KB_CROSS_ONES;
    return ((sum & KB_CROSS_GUARD_BITS) == 0) & (a->interval >> 16 < (b->interval & 0xFFFF)) &
           (b->interval >> 16 < (a->interval & 0xFFFF));
}

// Returns false if the pair list is far too small, so that the sweep should stop.
static bool add_pairs(kb_pair_batch *found, uint32_t a, uint32_t b) {
    found->a[found->count] = kb_min_u32(a, b);
    found->b[found->count++] = kb_max_u32(a, b);
    return kb_flush_many_pairs(found);
}

static bool sweep_cell(const kb_sap_cell *cell, kb_sap_queues *queues, kb_work_limit *limit,
                       kb_pair_batch *found) {
    (void)queues;
    KB_ASSERT(cell->proxies[cell->count].interval == KB_SAP_SENTINEL);
    long long tests_left = 0;
    for (const kb_sap_proxy *a = cell->proxies + cell->begin; a < cell->proxies + cell->end; a++) {
        // The shift puts a's high end where an interval has its low end: 0x00100025 gives the `end`
        // 0x0025FFFF. So an interval above `end` starts beyond a. The proxies of one bucket are in
        // no order, so the loop goes on to the end of the bucket that holds `end`.
        uint32_t end = a->interval << 16 | 0xFFFF;
        uint32_t bucket_end = end | ((1U << cell->unsorted_bits) - 1);
        uint32_t swapped = KB_SWAP_LOWS_AND_HIGHS(a->cross);
        const kb_sap_proxy *b = a + 1;
        for (; b->interval < bucket_end; b++) {
            if ((swapped + b->cross) & KB_CROSS_GUARD_BITS || b->interval > end)
                continue;
            if (!surely_overlap(a, b)) {
                tests_left -= KB_SAP_EXACT_TEST_COST;
                if (!kb_exact_aabbs_overlap(&cell->aabbs[a->item], &cell->aabbs[b->item]))
                    continue;
            }
            tests_left += KB_SAP_TESTS_PER_PAIR;
            if (!add_pairs(found, a->item, b->item))
                return false;
        }
        tests_left += KB_SAP_TESTS_PER_PROXY - (b - a);
        if (!kb_within_work_limit(limit, &tests_left))
            return false;
    }
    return true;
}

const kb_sap_kernels KB_KERNELS(kb_sap_kernels) = {copy_aabbs, measure_aabbs, make_proxies,
                                                   sweep_cell};
