// A key belongs one place later for each lower key after it, and one earlier for each higher key
// before it. Counting those takes no branch and moves nothing, and each pair is then written once.
#include "simd/lanes.h"
#include "sort/pair_sort.h"

#define STRIDE 8 // neighbours between two looks at whether any lane's group goes on

// Looks toward `step`, which is 1 or −1.
KB_INLINE kb_ints count_misplaced(const uint32_t *at, ptrdiff_t step, kb_ints key, kb_mask used,
                                  kb_ints a_mask) {
    kb_ints count = kb_splat_int(0);
    do {
#pragma GCC unroll 8
        for (int i = 0; i < STRIDE; i++) {
            kb_ints other = kb_load_ints(at += step);
            count = kb_count_where(step > 0 ? kb_ints_less(other, key) : kb_ints_less(key, other),
                                   count);
        }
    } while (kb_any(kb_and(used, kb_share_no_bits(kb_load_ints(at + step) ^ key, a_mask))));
    return count;
}

static void finish(kb_grouped_keys grouped, kb_pair *sorted) {
    const kb_ints a_mask = kb_splat_int(UINT32_MAX << grouped.b_bits);
    for (uint32_t i = 0; i < grouped.count; i += KB_LANES) {
        const uint32_t *at = grouped.keys + i, room = grouped.count - i;
        kb_ints key = kb_load_ints(at);
        kb_mask used = kb_first_lanes(room);
        uint32_t places[KB_LANES], a[KB_LANES], b[KB_LANES];
        kb_store_offsets(places, kb_lane_numbers() + i + count_misplaced(at, 1, key, used, a_mask) -
                                     count_misplaced(at, -1, key, used, a_mask));
        kb_store_offsets(a, (key >> grouped.b_bits) + grouped.a_base);
        kb_store_offsets(b, key & ~a_mask);
#pragma GCC unroll 16
        for (uint32_t lane = 0; lane < kb_min_u32(room, KB_LANES); lane++)
            sorted[places[lane]] = (kb_pair){a[lane], b[lane]};
    }
}

const kb_sort_kernels KB_KERNELS(kb_sort_kernels) = {finish};
