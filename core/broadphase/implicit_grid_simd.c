// The kernels of implicit_grid.h, with a word of a bitset in each lane. implicit_grid_scalar.c has
// the same functions in the same order.
#include "broadphase/implicit_grid.h"
#include "broadphase/measured_scene_lanes.h"
#include "simd/rows.h"

#define PAGE_VECTORS (KB_PAGE_WORDS / KB_LANES)
#define VECTOR_ITEMS (KB_WORD_BITS * KB_LANES)

// This one has an item in each lane.
static void find_slabs(kb_slab_bitsets *b, const kb_exact_aabb *aabbs) {
    const kb_quantiser q[3] = {b->quantiser[0], b->quantiser[1], b->quantiser[2]};
    const uint32_t first[3] = {b->first_slab[0], b->first_slab[1], b->first_slab[2]};
    const uint32_t count = b->item_count, size = sizeof(kb_slab);
    for (uint32_t i = 0; i < kb_round_up(count, 8); i += KB_LANES) {
        kb_aabb_lanes aabb = kb_load_aabbs(aabbs + i, kb_consecutive_aabbs);
        kb_mask present = kb_present_lanes(aabb.low[0], count - kb_min_u32(i, count));
        for (int axis = 0; axis < 3; axis++) {
            kb_ints low = kb_select_ints(present, kb_quantise_lanes(aabb.low[axis], q[axis]),
                                         kb_splat_int((uint32_t)q[axis].last_step + 1));
            kb_ints high = kb_quantise_lanes(aabb.high[axis], q[axis]);
            kb_store_ints(b->low[axis] + i, (first[axis] + low) * size);
            kb_store_ints(b->high[axis] + i, (first[axis] + high) * size);
        }
    }
}

// The bits are set in bytes and not in words, so that fewer updates wait for an earlier one at the
// same address.
static void mark_ends(const kb_slab_bitsets *b, kb_slab *page, size_t begin, size_t count) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is its lowest");
    uint8_t *bytes = (uint8_t *)page;
    const size_t ended = sizeof(kb_slab) + offsetof(kb_slab, ended_before);
    for (size_t i = begin; i < begin + count; i += 8, bytes++) {
#pragma GCC unroll 8
        for (size_t bit = 0; bit < 8; bit++) {
            for (int axis = 0; axis < 3; axis++) {
                bytes[b->low[axis][i + bit]] |= (uint8_t)(1U << bit);
                bytes[ended + b->high[axis][i + bit]] |= (uint8_t)(1U << bit);
            }
        }
    }
}

static void accumulate(kb_slab *slabs, size_t slab_count, size_t item_count) {
    for (size_t word = 0; word * KB_WORD_BITS < item_count; word += KB_LANES) {
        kb_ints started = kb_splat_int(0), ended = kb_splat_int(0);
#pragma GCC unroll 2
        for (kb_slab *slab = slabs; slab < slabs + slab_count; slab++) {
            kb_store_ints(slab->started + word, started |= kb_load_ints(slab->started + word));
            kb_store_ints(slab->ended_before + word,
                          ended |= kb_load_ints(slab->ended_before + word));
        }
    }
}

static void fill_bitsets(kb_slab_bitsets *b, const kb_exact_aabb *aabbs) {
    find_slabs(b, aabbs);
    kb_slab *page = b->pages;
    for (uint32_t begin = 0; begin < b->item_count; begin += KB_PAGE_ITEMS, page += b->page_slabs) {
        const uint32_t count = kb_min_u32(b->item_count - begin, KB_PAGE_ITEMS);
        memset(page, 0, b->page_slabs * sizeof *page);
        mark_ends(b, page, begin, count);
        for (int axis = 0; axis < 3; axis++)
            accumulate(page + b->first_slab[axis], (size_t)b->quantiser[axis].last_step + 2, count);
    }
}

// For each item and each vector of its masks, a bit for each mask that is not 0.
typedef uint16_t mask_summary[KB_WORD_BITS][KB_BITSET_WORDS / KB_LANES];

KB_INLINE kb_ints load(const char *words) {
    return kb_load_ints((const uint32_t *)words);
}

// Writes `vectors` vectors of masks for each of the items, from the word `first` on. They must lie
// in one page. If they hold the items' own word, only the bits of later items are kept.
KB_INLINE void intersect(const kb_slab_bitsets *b, size_t first, size_t vectors, bool own,
                         kb_candidates *candidates, mask_summary summary) {
    const kb_ints none = kb_splat_int(0), all = ~none;
    const kb_ints own_word = none + candidates->begin / KB_WORD_BITS;
    const kb_ints words = kb_lane_numbers() + (uint32_t)first;
    const kb_ints later_words = kb_select_ints(kb_ints_less(own_word, words), all, none);
    kb_ints later_bits = kb_select_ints(kb_ints_equal(own_word, words), all, none);
    const char *page = (const char *)(b->pages[first / KB_PAGE_WORDS * b->page_slabs].started +
                                      first % KB_PAGE_WORDS);
    uint32_t *masks = candidates->masks + first;
    uint16_t(*not_zero)[KB_BITSET_WORDS / KB_LANES] = summary;
    for (size_t a = candidates->begin, end = candidates->end; a < end; a++) {
        const size_t low[3] = {b->low[0][a], b->low[1][a], b->low[2][a]};
        const size_t high[3] = {b->high[0][a], b->high[1][a], b->high[2][a]};
        later_bits += later_bits; // a shift by one
        for (size_t n = 0; n < vectors; n++) {
            const char *started = page + n * sizeof(kb_ints);
            __asm__("" : "+r"(started)); // or the compiler would add up six addresses
            const char *ended = started + offsetof(kb_slab, ended_before);
            kb_ints mask = load(started + high[0]) & load(started + high[1]) &
                           load(started + high[2]) &
                           ~(load(ended + low[0]) | load(ended + low[1]) | load(ended + low[2]));
            if (own && n == 0)
                mask &= later_words | later_bits;
            kb_store_ints(masks + n * KB_LANES, mask);
            (*not_zero)[first / KB_LANES + n] =
                (uint16_t)(kb_mask_bits(kb_ints_equal(mask, none)) ^ ((1U << KB_LANES) - 1));
        }
        masks += KB_BITSET_WORDS;
        not_zero++;
    }
}

KB_INLINE void list_masks(kb_candidates *candidates, size_t first_word, size_t vectors,
                          mask_summary summary) {
    kb_ints first_index = kb_splat_int((uint32_t)first_word);
    uint32_t *end = candidates->list;
    for (size_t i = 0, items = candidates->end - candidates->begin; i < items; i++) {
        kb_ints index = first_index;
        for (size_t n = 0; n < vectors; n++, index += KB_LANES)
            end = kb_append_lane_numbers(end, summary[i][first_word / KB_LANES + n], index);
        first_index += (uint32_t)KB_BITSET_WORDS;
    }
    candidates->count = (uint32_t)(end - candidates->list);
}

// Each call has constant arguments where that lets the compiler unroll the inner loop.
static void find_candidates(const kb_slab_bitsets *b, kb_candidates *candidates) {
    const size_t first = (size_t)candidates->begin / VECTOR_ITEMS * KB_LANES;
    const size_t end = kb_round_up(b->item_count, VECTOR_ITEMS) / KB_WORD_BITS;
    mask_summary summary;
    for (size_t word = first; word < end;) {
        const bool whole_page = word % KB_PAGE_WORDS == 0 && word + KB_PAGE_WORDS <= end;
        if (whole_page && word == first)
            intersect(b, word, PAGE_VECTORS, true, candidates, summary);
        else if (whole_page)
            intersect(b, word, PAGE_VECTORS, false, candidates, summary);
        else
            intersect(b, word, 1, word == first, candidates, summary);
        word += whole_page ? KB_PAGE_WORDS : KB_LANES;
    }
    const size_t vectors = (end - first) / KB_LANES;
    if (vectors == 1)
        list_masks(candidates, first, 1, summary);
    else if (vectors == 2)
        list_masks(candidates, first, 2, summary);
    else if (vectors == 3)
        list_masks(candidates, first, 3, summary);
    else if (vectors == 4)
        list_masks(candidates, first, 4, summary);
    else
        list_masks(candidates, first, vectors, summary);
}

// The exact test of one pair, with an axis in each of three lanes. The fourth lane is ignored.
KB_INLINE bool aabbs_overlap(const kb_exact_aabb *a, const kb_exact_aabb *b) {
    const float *first = (const float *)a, *second = (const float *)b;
    const kb_row_ints apart = (kb_row_load_four(first + 3) < kb_row_load_four(second)) |
                              (kb_row_load_four(second + 3) < kb_row_load_four(first));
    return (kb_row_bits(apart) & 7) == 0;
}

// Tests the lowest candidate of masks[index]. Writes the pair, and returns whether it overlaps.
KB_INLINE bool test_one(const kb_exact_aabb *aabbs, size_t begin, size_t index, uint32_t mask,
                        kb_pair *pair) {
    size_t a = begin + index / KB_BITSET_WORDS;
    size_t b = index % KB_BITSET_WORDS * KB_WORD_BITS + (uint32_t)__builtin_ctz(mask);
    bool overlap = aabbs_overlap(&aabbs[a], &aabbs[b]);
    *pair = (kb_pair){(uint32_t)a, (uint32_t)b};
    return overlap;
}

// Most masks have one bit. Only the others can make much work, so only they check the limit.
static size_t test_candidates(const kb_candidates *candidates, const kb_exact_aabb *aabbs,
                              kb_pair *pairs, ptrdiff_t *tests_left) {
    const size_t begin = candidates->begin, count = candidates->count;
    ptrdiff_t found = 0, left = *tests_left - (ptrdiff_t)count;
    for (size_t n = 0; n < count; n++) {
        const size_t index = candidates->list[n];
        uint32_t mask = candidates->masks[index];
        found += test_one(aabbs, begin, index, mask, pairs + found);
        if (__builtin_expect((mask &= mask - 1) == 0, 1))
            continue;
        for (; mask != 0; mask &= mask - 1, left--)
            found += test_one(aabbs, begin, index, mask, pairs + found);
        if (left + KB_IMPLICIT_TESTS_PER_PAIR * found < 0)
            break;
    }
    *tests_left = left + KB_IMPLICIT_TESTS_PER_PAIR * found;
    return (size_t)found;
}

const kb_implicit_grid_kernels KB_KERNELS(kb_implicit_grid_kernels) = {
    fill_bitsets, find_candidates, test_candidates};
