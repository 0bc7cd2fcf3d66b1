// The scalar twin of implicit_grid_simd.c: the kernels of implicit_grid.h, a word at a time.
#include "broadphase/implicit_grid.h"

#include <string.h>

static void find_slabs(kb_slab_bitsets *b, const kb_exact_aabb *aabbs) {
    const uint32_t size = sizeof(kb_slab);
    for (int axis = 0; axis < 3; axis++) {
        const kb_quantiser q = b->quantiser[axis];
        const uint32_t first = b->first_slab[axis], after_last = (uint32_t)q.last_step + 1;
        for (uint32_t i = 0, count = b->item_count; i < count; i++) {
            bool present = !isnan(aabbs[i].low[0]);
            uint32_t low = present ? kb_quantise(aabbs[i].low[axis], q) : after_last;
            uint32_t high = present ? kb_quantise(aabbs[i].high[axis], q) : 0;
            b->low[axis][i] = (first + low) * size;
            b->high[axis][i] = (first + high) * size;
        }
    }
}

// Sets the bit of each of a page's items in the slab where it starts, and in the one after its end.
static void mark_ends(const kb_slab_bitsets *b, kb_slab *page, size_t begin, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t word = i / KB_WORD_BITS;
        const uint32_t bit = 1U << i % KB_WORD_BITS;
        for (int axis = 0; axis < 3; axis++) {
            kb_slab_at(page, b->low[axis][begin + i])->started[word] |= bit;
            kb_slab_at(page + 1, b->high[axis][begin + i])->ended_before[word] |= bit;
        }
    }
}

// A prefix OR along one axis: adds to each slab's bitsets those of the slabs before it.
static void accumulate(kb_slab *slabs, size_t slab_count, size_t item_count) {
    for (size_t word = 0; word * KB_WORD_BITS < item_count; word++) {
        uint32_t started = 0, ended = 0;
        for (kb_slab *slab = slabs; slab < slabs + slab_count; slab++) {
            slab->started[word] = started |= slab->started[word];
            slab->ended_before[word] = ended |= slab->ended_before[word];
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

// Writes the masks [from, to) of one page, for each of the items.
static void intersect(const kb_slab_bitsets *b, kb_slab *page, size_t from, size_t to,
                      const kb_candidates *candidates, uint32_t *masks) {
    for (size_t a = candidates->begin, end = candidates->end; a < end; a++) {
        const uint32_t *started[3], *ended[3];
        for (int axis = 0; axis < 3; axis++) {
            started[axis] = kb_slab_at(page, b->high[axis][a])->started;
            ended[axis] = kb_slab_at(page, b->low[axis][a])->ended_before;
        }
        for (size_t word = from; word < to; word++)
            masks[word] = started[0][word] & started[1][word] & started[2][word] &
                          ~(ended[0][word] | ended[1][word] | ended[2][word]);
        masks += KB_BITSET_WORDS;
    }
}

// Takes the words from the items' own on. There it first clears the bits of each item and of those
// before it.
static void list_masks(kb_candidates *candidates, size_t own_word, size_t word_count) {
    size_t count = 0;
    for (size_t i = 0, items = candidates->end - candidates->begin; i < items; i++) {
        const size_t first = i * KB_BITSET_WORDS;
        candidates->masks[first + own_word] &= UINT32_MAX << i << 1;
        for (size_t index = first + own_word; index < first + word_count; index++) {
            candidates->list[count] = (uint32_t)index;
            count += candidates->masks[index] != 0;
        }
    }
    candidates->count = (uint32_t)count;
}

static void find_candidates(const kb_slab_bitsets *b, kb_candidates *candidates) {
    const uint32_t own_word = candidates->begin / KB_WORD_BITS;
    const uint32_t word_count = (b->item_count + KB_WORD_BITS - 1) / KB_WORD_BITS;
    for (uint32_t n = own_word / KB_PAGE_WORDS; n * KB_PAGE_WORDS < word_count; n++) {
        const uint32_t first = n * KB_PAGE_WORDS;
        intersect(b, b->pages + (size_t)n * b->page_slabs, kb_max_u32(own_word, first) - first,
                  kb_min_u32(word_count - first, KB_PAGE_WORDS), candidates,
                  candidates->masks + first);
    }
    list_masks(candidates, own_word, word_count);
}

// Tests the lowest candidate of masks[index]. Writes the pair, and returns whether it overlaps.
static inline bool test_one(const kb_exact_aabb *aabbs, size_t begin, size_t index, uint32_t mask,
                            kb_pair *pair) {
    size_t a = begin + index / KB_BITSET_WORDS;
    size_t b = index % KB_BITSET_WORDS * KB_WORD_BITS + (uint32_t)__builtin_ctz(mask);
    bool overlap = kb_exact_aabbs_overlap(&aabbs[a], &aabbs[b]);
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
