#include "probe.h"
#include "simd/rows.h"

static void run_floats(probe *p) {
    const kb_floats a = kb_load(p->a), b = kb_load(p->b), number = kb_load(p->number);
    const kb_floats x = kb_load(p->positive);
    kb_store(p->least, kb_lanes_min(a, b));
    kb_store(p->most, kb_lanes_max(a, b));
    kb_store(p->clamped, kb_lanes_max(a, kb_splat(0)));
    kb_store(p->size, kb_lanes_abs(a));
    kb_store(p->root, kb_sqrt(kb_lanes_abs(number)));
    kb_store(p->approximate_least, kb_approximate_min(a, number));
    kb_store(p->approximate_most, kb_approximate_max(a, number));
    kb_store(p->sum, kb_approximate_multiply_add(x, x, x));
    kb_store(p->difference, kb_approximate_multiply_subtract(x, x, x));
    kb_store_ints(p->truncated, kb_truncate(x));
    p->lowest = kb_lowest_lane(number);
    p->highest = kb_highest_lane(number);
    const kb_row row_a = kb_row_load_four(p->a), row_b = kb_row_load_four(p->b);
    kb_row_store(p->row_least, kb_row_min(row_a, row_b));
    kb_row_store(p->row_most, kb_row_max(row_a, row_b));
    p->row_less = kb_row_bits(row_a < row_b);
}

static void run_ints(probe *p) {
    const kb_ints m = kb_load_ints(p->m), n = kb_load_ints(p->n);
    p->ints_less = kb_mask_bits(kb_ints_less(m, n));
    p->ints_equal = kb_mask_bits(kb_ints_equal(m, n));
    p->shared = kb_mask_bits(kb_share_bits(m, n));
    p->unshared = kb_mask_bits(kb_share_no_bits(m, n));
    kb_store_ints(p->signed_least, kb_signed_min(m, n));
    kb_store_ints(p->signed_most, kb_signed_max(m, n));
    kb_store_ints(p->unsigned_least, kb_unsigned_min(m, n));
    kb_store_ints(p->least_of_all, kb_least_in_all_lanes(n));
    kb_store_ints(p->lowest_bit, kb_lowest_bit(m));
}

static void run_masks(probe *p) {
    const kb_floats a = kb_load(p->a), b = kb_load(p->b);
    const kb_mask less = kb_less(a, b);
    p->less = kb_mask_bits(less);
    p->less_equal = kb_mask_bits(kb_less_equal(a, b));
    p->equal = kb_mask_bits(kb_equal(a, b));
    p->signs = kb_sign_bits(a);
    p->any = kb_any(less);
    kb_store(p->selected, kb_select(kb_and_not(kb_first_lanes(p->room), less), a, b));
    kb_store(p->only, kb_only(less, a));
    kb_store_ints(p->ored, kb_or_where(less, kb_load_ints(p->m), kb_load_ints(p->n)));
    kb_store_ints(p->counted, kb_count_where(less, kb_load_ints(p->m)));

    const kb_ints v = kb_lane_numbers() + p->room;
    kb_store_ints(p->chosen[4], (kb_ints)kb_reorder(kb_pack_order(less), (kb_floats)v));
    const uint32_t *const ends[WAYS_TO_APPEND] = {
        kb_append(p->chosen[0], less, v), kb_append_few(p->chosen[1], less, v),
        kb_append_by_bits(p->chosen[2], p->less, v),
        kb_append_lane_numbers(p->chosen[3], p->less, kb_splat_int(p->room)),
        p->chosen[4] + kb_count(less)};
    for (int way = 0; way < WAYS_TO_APPEND; way++)
        p->chosen_count[way] = (uint32_t)(ends[way] - p->chosen[way]);
}

static void run_memory(probe *p) {
    kb_store(p->loaded, kb_load_within(p->a, p->room));
    kb_store_within(p->stored, p->room, kb_load(p->a));
    kb_store_ints(p->widened, kb_load_bytes(p->bytes, p->room));
    kb_floats columns[4];
    kb_load_rows(p->table, p->rows, columns);
    for (int i = 0; i < 4; i++)
        kb_store(p->columns[i], columns[i]);
    kb_store_rows(p->scattered, p->rows, columns);
}

static void run(probe *p) {
    p->lanes = KB_LANES;
    run_floats(p);
    run_ints(p);
    run_masks(p);
    run_memory(p);
}

const probe_kernels KB_KERNELS(probe_kernels) = {run};
