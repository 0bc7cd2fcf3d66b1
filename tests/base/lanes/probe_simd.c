#include "probe.h"
#include "simd/lanes.h"

static void run(probe *p) {
    kb_floats a = kb_load(p->a), b = kb_load(p->b), columns[4];
    kb_mask less = kb_less(a, b);
    p->lanes = KB_LANES;
    p->less = kb_mask_bits(less);
    p->chosen_count = (uint32_t)(kb_append(p->chosen, less, kb_lane_numbers()) - p->chosen);
    kb_store(p->least, kb_lanes_min(a, b));
    kb_store(p->most, kb_lanes_max(a, b));
    kb_store(p->root, kb_sqrt(kb_lanes_abs(a)));
    kb_store(p->selected, kb_select(kb_and_not(kb_first_lanes(p->room), less), a, b));
    kb_store(p->loaded, kb_load_within(p->a, p->room));
    kb_store_within(p->stored, p->room, a);
    kb_store_ints(p->widened, kb_load_bytes(p->bytes, p->room));
    kb_load_rows(p->table, p->rows, columns);
    for (int i = 0; i < 4; i++)
        kb_store(p->columns[i], columns[i]);
    kb_store_rows(p->scattered, p->rows, columns);
    p->lowest = kb_lowest_lane(a);
    p->highest = kb_highest_lane(a);
}

const probe_kernels KB_KERNELS(probe_kernels) = {run};
