// A rank sort of short runs, with one key in each lane. A key's final index is its present index,
// plus the number of lower keys after it, minus the number of higher keys before it. In the run
// (7, 2, 5), the 5 is at index 2, and has no lower key after it and one higher key before it, so it
// goes to index 1. Counting needs no branch per key, and each pair is then written once.
#include "simd/lanes.h"
#include "sort/pair_sort.h"

#define UNROLL 8 // keys that are compared between two checks for the end of the runs
_Static_assert(UNROLL + KB_LANES <= KB_RUN_PADDING, "the kernel reads this far beyond the keys");

// Counts the lower keys after each key if `step` is 1, or the higher keys before it if it is −1.
KB_INLINE kb_ints count_inversions(const uint32_t *at, ptrdiff_t step, kb_ints key, kb_mask used,
                                   kb_ints a_mask) {
    kb_ints count = kb_splat_int(0);
    do {
#pragma GCC unroll 8
        for (int i = 0; i < UNROLL; i++) {
            kb_ints other = kb_load_ints(at += step);
            count = kb_count_where(step > 0 ? kb_ints_less(other, key) : kb_ints_less(key, other),
                                   count);
        }
    } while (kb_any(kb_and(used, kb_share_no_bits(kb_load_ints(at + step) ^ key, a_mask))));
    return count;
}

static void sort_runs(kb_key_runs runs, kb_pair *sorted) {
    const kb_ints a_mask = kb_splat_int(UINT32_MAX << runs.b_bits);
    for (uint32_t i = 0; i < runs.count; i += KB_LANES) {
        const uint32_t *at = runs.keys + i, left = runs.count - i;
        kb_ints key = kb_load_ints(at);
        kb_mask used = kb_first_lanes(left);
        uint32_t indices[KB_LANES], a[KB_LANES], b[KB_LANES];
        kb_store_offsets(indices, kb_lane_numbers() + i +
                                      count_inversions(at, 1, key, used, a_mask) -
                                      count_inversions(at, -1, key, used, a_mask));
        kb_store_offsets(a, (key >> runs.b_bits) + runs.a_base);
        kb_store_offsets(b, key & ~a_mask);
#pragma GCC unroll 16
        for (uint32_t lane = 0; lane < kb_min_u32(left, KB_LANES); lane++)
            sorted[indices[lane]] = (kb_pair){a[lane], b[lane]};
    }
}

const kb_sort_kernels KB_KERNELS(kb_sort_kernels) = {sort_runs};
