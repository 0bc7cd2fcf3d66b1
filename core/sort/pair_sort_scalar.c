// The scalar twin of pair_sort_simd.c.
#include "sort/pair_sort.h"

// An insertion sort. The first comparison of each key, with the highest so far, has no branch.
static void sort_runs(kb_key_runs runs, kb_pair *sorted) {
    uint32_t *keys = runs.keys, highest = keys[0];
    for (uint32_t i = 1; i < runs.count; i++) {
        uint32_t key = kb_min_u32(keys[i], highest), *slot = keys + i - 1;
        highest = kb_max_u32(keys[i], highest);
        for (; key < slot[-1]; slot--)
            slot[0] = slot[-1];
        *slot = key;
    }
    keys[runs.count - 1] = highest;
    for (uint32_t i = 0; i < runs.count; i++)
        sorted[i] =
            (kb_pair){runs.a_base + (keys[i] >> runs.b_bits), keys[i] & ((1U << runs.b_bits) - 1)};
}

const kb_sort_kernels KB_KERNELS(kb_sort_kernels) = {sort_runs};
