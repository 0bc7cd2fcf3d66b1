// The kernels of grid_sap.h, with one AABB or one proxy in each lane. grid_sap_scalar.c has the
// same functions in the same order; the others here only load vectors and manage queues.
//
// Two operations of simd/lanes.h do most of the work. kb_load_rows reads four adjacent words for
// each lane and transposes them into four vectors. kb_append writes the lanes of a mask to the end
// of a list, without a branch; it stores a whole vector, so every list is padded.
#include "broadphase/grid_sap.h"
#include "broadphase/measured_scene_lanes.h"

#define PROXY_WORDS 3U
_Static_assert(sizeof(kb_sap_proxy) == PROXY_WORDS * sizeof(uint32_t),
               "the offsets of rows assume records without padding");

// The offsets of consecutive proxies.
static const uint32_t consecutive_proxies[KB_MAX_LANES] = {0,  3,  6,  9,  12, 15, 18, 21,
                                                           24, 27, 30, 33, 36, 39, 42, 45};

typedef struct proxy_lanes {
    kb_ints interval, cross, item;
} proxy_lanes;

KB_INLINE proxy_lanes load_proxies(const kb_sap_proxy *proxies, const uint32_t *offsets) {
    kb_floats words[4];
    kb_load_rows((const float *)proxies, offsets, words);
    return (proxy_lanes){(kb_ints)words[0], (kb_ints)words[1], (kb_ints)words[2]};
}

// ---- Stage 1 ----

KB_INLINE kb_floats clamp(kb_floats v) {
    return kb_lanes_min(kb_lanes_max(v, kb_splat(-KB_FARTHEST)), kb_splat(KB_FARTHEST));
}

static bool copy_aabbs(const void *context, const kb_aabb_columns *items, uint32_t begin,
                       uint32_t end) {
    const kb_boxes boxes = *(const kb_boxes *)context;
    const kb_aabb_columns to = *items;
    for (uint32_t i = begin; i < end; i += KB_LANES) {
        const size_t at = i - to.first;
        kb_mask present = kb_first_lanes(KB_LANES);
        for (int axis = 2; axis >= 0; axis--) {
            kb_floats low = kb_load_within(boxes.low[axis] + i, end - i);
            kb_floats high = kb_load_within(boxes.high[axis] + i, end - i);
            present = kb_and(present, kb_less_equal(low, high));
            kb_store(to.column[KB_LOW + axis] + at,
                     axis > 0 ? clamp(low) : kb_select(present, clamp(low), kb_splat(NAN)));
            kb_store(to.column[KB_HIGH + axis] + at, clamp(high));
        }
        kb_store(to.column[KB_CHILD] + at, (kb_floats)(kb_lane_numbers() + i));
    }
    return true;
}

static void measure_aabbs(const kb_aabb_columns *columns, uint32_t count, kb_exact_aabb *aabbs,
                          kb_scene_bounds *bounds) {
    kb_floats lows[3], highs[3], sizes[3];
    for (int axis = 0; axis < 3; axis++) {
        lows[axis] = kb_splat(bounds->low[axis]);
        highs[axis] = kb_splat(bounds->high[axis]);
        sizes[axis] = kb_splat(0);
    }
    const kb_aabb_columns from = *columns;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_mask present = kb_present_lanes(kb_load(from.column[KB_LOW] + i), count - i);
        kb_floats ends[KB_AABB_FLOATS];
        for (size_t axis = 0; axis < 3; axis++) {
            kb_floats low = ends[axis] = kb_load(from.column[KB_LOW + axis] + i);
            kb_floats high = ends[3 + axis] = kb_load(from.column[KB_HIGH + axis] + i);
            lows[axis] = kb_select(present, kb_lanes_min(low + high, lows[axis]), lows[axis]);
            highs[axis] = kb_select(present, kb_lanes_max(low + high, highs[axis]), highs[axis]);
            sizes[axis] = kb_select(present, sizes[axis] + (high - low), sizes[axis]);
        }
        kb_store_rows((float *)(aabbs + i), kb_consecutive_aabbs, ends);
        kb_store_rows((float *)(aabbs + i) + 2, kb_consecutive_aabbs, ends + 2);
        bounds->count += kb_count(present);
    }
    for (int axis = 0; axis < 3; axis++) {
        bounds->low[axis] = kb_lowest_lane(lows[axis]);
        bounds->high[axis] = kb_highest_lane(highs[axis]);
        for (uint32_t lane = 0; lane < KB_LANES; lane++)
            bounds->size_sum[axis] += sizes[axis][lane];
    }
}

// ---- Stage 2 ----

typedef struct steps {
    kb_ints low, high;
} steps;

KB_INLINE steps quantise_aabb(const kb_aabb_lanes *aabb, kb_quantiser q) {
    return (steps){kb_quantise_lanes(aabb->low[q.axis], q),
                   kb_quantise_lanes(aabb->high[q.axis], q)};
}

// The fields of `cross` for one axis. `low` and `high` count from the start of the cell.
KB_INLINE kb_ints clip_to_cell(uint32_t uv, kb_ints low, kb_ints high, uint32_t continued) {
    const kb_ints last = kb_splat_int(KB_SAP_LAST_CROSS_STEP);
    return KB_PACK_CROSS(uv, low, kb_select_ints(kb_ints_less(last, high), last, high), continued);
}

// Steps through the cells that each lane's AABB reaches on one cross axis.
typedef struct cell_iterator {
    kb_ints cell;
    kb_ints high;  // the AABB's high end, in steps from the start of that cell
    kb_ints cross; // clip_to_cell for that cell
} cell_iterator;

KB_INLINE cell_iterator first_cell(uint32_t uv, steps aabb) {
    kb_ints low = aabb.low & (uint32_t)KB_SAP_LAST_CROSS_STEP, high = aabb.high - (aabb.low - low);
    return (cell_iterator){aabb.low >> KB_SAP_CROSS_BITS, high, clip_to_cell(uv, low, high, 0)};
}

// Moves every lane to its next cell. Returns those of `active` whose AABB reaches that cell.
KB_INLINE kb_mask next_cell(uint32_t uv, cell_iterator *it, kb_mask active) {
    active = kb_and(active, kb_ints_less(kb_splat_int(KB_SAP_LAST_CROSS_STEP), it->high));
    it->cell += 1;
    it->high -= 1U << KB_SAP_CROSS_BITS;
    it->cross = clip_to_cell(uv, kb_splat_int(0), it->high, 1);
    return active;
}

// Each loop over cells runs at least twice. Usually some lane reaches a second cell, so a branch
// there would save little, and would often be mispredicted.
static uint32_t make_proxies(const kb_sap_grid *given, const kb_exact_aabb *aabbs, uint32_t count,
                             kb_proxy_columns proxies) {
    const kb_sap_grid grid = *given;
    size_t made = 0;
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_aabb_lanes aabb = kb_load_aabbs(aabbs + i, kb_consecutive_aabbs);
        steps sweep = quantise_aabb(&aabb, grid.sweep);
        kb_ints interval = sweep.low << 16 | sweep.high;
        cell_iterator first_u = first_cell(0, quantise_aabb(&aabb, grid.cross[0]));
        cell_iterator v = first_cell(1, quantise_aabb(&aabb, grid.cross[1]));
        kb_mask reaches_v = kb_present_lanes(aabb.low[0], count - i);
        for (uint32_t v_done = 0; v_done < 2 || kb_any(reaches_v); v_done++) {
            kb_ints v_and_item = (v.cell * grid.cells[0]) << 16 | (kb_lane_numbers() + i);
            cell_iterator u = first_u;
            kb_mask in_cell = reaches_v;
            for (uint32_t u_done = 0; u_done < 2 || kb_any(in_cell); u_done++) {
                kb_append(proxies.interval + made, in_cell, interval);
                kb_append(proxies.cross + made, in_cell, u.cross | v.cross);
                kb_append(proxies.cell_and_item + made, in_cell, v_and_item + (u.cell << 16));
                made += kb_count(in_cell);
                if (made > proxies.capacity)
                    return (uint32_t)made;
                in_cell = next_cell(0, &u, in_cell);
            }
            reaches_v = next_cell(1, &v, reaches_v);
        }
    }
    return (uint32_t)made;
}

// ---- Stage 3 ----
//
// The three nested tests of the scalar sweep are three passes here, with a queue between them, so
// that each pass has full vectors:
//
//     find_candidates   a proxy against the 32 after it  ->  a bit mask, queued if it is not 0
//     test_candidates   the lowest bit of each mask      ->  a pair, or queued for the exact test
//     run_exact_tests   the AABBs as floats              ->  a pair, or nothing

#define UNROLL 8U // proxies that are tested between two checks for the end of the sweep
_Static_assert(UNROLL + KB_LANES <= KB_SAP_PADDING, "the sweep reads this far beyond a cell");

typedef struct sweep_state {
    const kb_sap_cell *cell;
    kb_sap_queues *queues;
    kb_pair_batch *found;
    uint32_t mask_count, exact_count; // the lengths of the two queues
    long long tests_left;             // see kb_work_limit
} sweep_state;

KB_INLINE kb_mask surely_overlap(proxy_lanes a, proxy_lanes b) {
    kb_ints sum = KB_SWAP_LOWS_AND_HIGHS(a.cross) + b.cross + KB_CROSS_ONES;
    return kb_and(kb_share_no_bits(sum, kb_splat_int(KB_CROSS_GUARD_BITS)),
                  kb_and(kb_ints_less(a.interval >> 16, b.interval & 0xFFFFU),
                         kb_ints_less(b.interval >> 16, a.interval & 0xFFFFU)));
}

// The exact test, in the lanes of `overlap`.
KB_INLINE kb_mask aabbs_overlap(const kb_aabb_lanes *a, const kb_aabb_lanes *b, kb_mask overlap) {
    for (int axis = 0; axis < 3; axis++)
        overlap = kb_and(overlap, kb_and(kb_less_equal(a->low[axis], b->high[axis]),
                                         kb_less_equal(b->low[axis], a->high[axis])));
    return overlap;
}

// Takes a < b. Like the passes that call it, it returns false if the pair list is far too small.
KB_INLINE bool add_pairs(sweep_state *s, kb_mask overlap, kb_ints a, kb_ints b) {
    kb_pair_batch *found = s->found;
    uint32_t count = found->count;
    kb_append(found->a + count, overlap, a);
    kb_append(found->b + count, overlap, b);
    found->count = count + kb_count(overlap);
    s->tests_left += (long long)KB_SAP_TESTS_PER_PAIR * kb_count(overlap);
    return kb_flush_many_pairs(found);
}

KB_INLINE void copy_to_columns(const kb_sap_cell *cell, kb_sap_queues *queues) {
    for (uint32_t i = cell->begin; i < cell->count; i += KB_LANES) {
        proxy_lanes proxy = load_proxies(cell->proxies + i, consecutive_proxies);
        kb_store_ints(queues->interval + i, proxy.interval);
        kb_store_ints(queues->cross + i, proxy.cross);
    }
    for (uint32_t i = 0; i < KB_SAP_PADDING; i += KB_LANES) {
        kb_store_ints(queues->interval + cell->count + i, kb_splat_int(KB_SAP_SENTINEL));
        kb_store_ints(queues->cross + cell->count + i, kb_splat_int(0));
    }
}

// Lane i holds proxy first + i. It is tested against proxy first + i + 1, then first + i + 2, and
// so on. For all lanes together, that is the same column loaded one word further each time:
//
//     the lanes' own proxies    8   9  10  11
//     bit 0 of the masks        9  10  11  12
//     bit 1 of the masks       10  11  12  13
//
// So a vector of tests takes no shuffle, and as few as four instructions.
KB_INLINE void find_candidates(sweep_state *s, uint32_t first) {
    const uint32_t *interval = s->queues->interval, *cross = s->queues->cross;
    const kb_ints own = kb_lane_numbers() + first, guards = kb_splat_int(KB_CROSS_GUARD_BITS);
    // As in the scalar twin. A sentinel's `end` would be negative, so the sign bit is cleared.
    const kb_ints end = (kb_load_ints(interval + first) << 16 | 0xFFFFU) & KB_SAP_SENTINEL;
    const kb_ints bucket_end = end | ((1U << s->cell->unsorted_bits) - 1);
    const kb_ints swapped = KB_SWAP_LOWS_AND_HIGHS(kb_load_ints(cross + first));
    size_t next = first + 1;
    for (bool more = true; more;) {
        kb_ints indices = own << 16 | (kb_lane_numbers() + (uint32_t)next), masks = kb_splat_int(0);
#pragma GCC unroll 4
        for (uint32_t bit = 0; (bit < 32) & more; bit += UNROLL, next += UNROLL) {
#pragma GCC unroll 8
            for (uint32_t i = 0; i < UNROLL; i++) {
                kb_mask in_interval = kb_ints_less(kb_load_ints(interval + next + i), end);
                kb_ints sum = kb_load_ints(cross + next + i) + swapped;
                masks = kb_or_where(kb_and(in_interval, kb_share_no_bits(sum, guards)), masks,
                                    kb_splat_int(1U << (bit + i)));
            }
            more = kb_any(kb_ints_less(kb_load_ints(interval + next + UNROLL), bucket_end));
        }
        kb_mask not_zero = kb_share_bits(masks, masks);
        kb_append(s->queues->indices + s->mask_count, not_zero, indices);
        kb_append(s->queues->masks + s->mask_count, not_zero, masks);
        s->mask_count += kb_count(not_zero);
    }
    s->tests_left += (KB_SAP_TESTS_PER_PROXY - (long long)(next - first)) * KB_LANES;
}

KB_INLINE bool run_exact_tests(sweep_state *s) {
    kb_sap_queues *queues = s->queues;
    const uint32_t count = s->exact_count;
    KB_ASSERT(count + KB_LANES <= KB_SAP_EXACT_CAPACITY);
    s->exact_count = 0;
    s->tests_left -= (long long)KB_SAP_EXACT_TEST_COST * count;
    // The unused lanes of the last vector read item 0.
    kb_store_ints(queues->exact_a + count, kb_splat_int(0));
    kb_store_ints(queues->exact_b + count, kb_splat_int(0));
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints a = kb_load_ints(queues->exact_a + i), b = kb_load_ints(queues->exact_b + i);
        uint32_t a_offsets[KB_LANES], b_offsets[KB_LANES];
        kb_store_offsets(a_offsets, a * KB_AABB_FLOATS);
        kb_store_offsets(b_offsets, b * KB_AABB_FLOATS);
        kb_aabb_lanes a_aabb = kb_load_aabbs(s->cell->aabbs, a_offsets);
        kb_aabb_lanes b_aabb = kb_load_aabbs(s->cell->aabbs, b_offsets);
        if (!add_pairs(s, aabbs_overlap(&a_aabb, &b_aabb, kb_first_lanes(count - i)), a, b))
            return false;
    }
    return true;
}

// Tests one candidate of each queued mask: its lowest set bit. A mask that has more bits set is
// queued again without that bit.
KB_INLINE bool test_candidates(sweep_state *s) {
    kb_sap_queues *queues = s->queues;
    const uint32_t count = s->mask_count;
    KB_ASSERT(count + KB_LANES <= KB_SAP_MASK_CAPACITY);
    s->mask_count = 0;
    // The unused lanes of the last vector read proxy 0, and are not queued again.
    kb_store_ints(queues->indices + count, kb_splat_int(0));
    kb_store_ints(queues->masks + count, kb_splat_int(1));
    for (uint32_t i = 0; i < count; i += KB_LANES) {
        kb_ints indices = kb_load_ints(queues->indices + i),
                masks = kb_load_ints(queues->masks + i);
        uint32_t a_offsets[KB_LANES], b_offsets[KB_LANES];
        kb_store_offsets(a_offsets, (indices >> 16) * PROXY_WORDS);
        kb_store_offsets(b_offsets, ((indices & 0xFFFFU) + kb_lowest_bit(masks)) * PROXY_WORDS);
        kb_mask more = kb_share_bits(masks, masks - 1); // m & (m − 1) is m without its lowest bit
        kb_append(queues->indices + s->mask_count, more, indices);
        kb_append(queues->masks + s->mask_count, more, masks & (masks - 1));
        s->mask_count += kb_count(more);

        proxy_lanes a = load_proxies(s->cell->proxies, a_offsets);
        proxy_lanes b = load_proxies(s->cell->proxies, b_offsets);
        kb_mask in_order = kb_ints_less(a.item, b.item), used = kb_first_lanes(count - i);
        kb_ints lower = kb_select_ints(in_order, a.item, b.item);
        kb_ints higher = kb_select_ints(in_order, b.item, a.item);
        kb_mask sure = kb_and(used, surely_overlap(a, b)), unsure = kb_and_not(used, sure);
        kb_append_few(queues->exact_a + s->exact_count, unsure, lower);
        kb_append_few(queues->exact_b + s->exact_count, unsure, higher);
        s->exact_count += kb_count(unsure);
        if (!add_pairs(s, sure, lower, higher) ||
            (s->exact_count >= KB_SAP_QUEUE_LENGTH && !run_exact_tests(s)))
            return false;
    }
    return true;
}

static bool sweep_cell(const kb_sap_cell *cell, kb_sap_queues *queues, kb_work_limit *limit,
                       kb_pair_batch *found) {
    KB_ASSERT(cell->proxies[cell->count + KB_SAP_PADDING - 1].interval == KB_SAP_SENTINEL);
    KB_ASSERT_ALIGNED(queues, KB_CACHE_LINE);
    sweep_state s = {.cell = cell, .queues = queues, .found = found};
    copy_to_columns(cell, queues);
    for (uint32_t first = cell->begin; first < cell->end || s.mask_count > 0;) {
        for (; first < cell->end && s.mask_count < KB_SAP_QUEUE_LENGTH && s.tests_left >= 0;
             first += KB_LANES)
            find_candidates(&s, first);
        if (!test_candidates(&s) || !kb_within_work_limit(limit, &s.tests_left))
            return false;
    }
    return run_exact_tests(&s);
}

const kb_sap_kernels KB_KERNELS(kb_sap_kernels) = {copy_aabbs, measure_aabbs, make_proxies,
                                                   sweep_cell};
