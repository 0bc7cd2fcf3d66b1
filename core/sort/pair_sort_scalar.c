#include "sort/pair_sort.h"

// An insertion sort. Each key is first ordered against the highest so far, without a branch.
static void finish(kb_grouped_keys grouped, kb_pair *sorted) {
    uint32_t *keys = grouped.keys, highest = keys[0];
    for (uint32_t i = 1; i < grouped.count; i++) {
        uint32_t key = kb_min_u32(keys[i], highest), *place = keys + i - 1;
        highest = kb_max_u32(keys[i], highest);
        for (; key < place[-1]; place--)
            place[0] = place[-1];
        *place = key;
    }
    keys[grouped.count - 1] = highest;
    for (uint32_t i = 0; i < grouped.count; i++)
        sorted[i] = (kb_pair){grouped.a_base + (keys[i] >> grouped.b_bits),
                              keys[i] & ((1U << grouped.b_bits) - 1)};
}

const kb_sort_kernels KB_KERNELS(kb_sort_kernels) = {finish};
